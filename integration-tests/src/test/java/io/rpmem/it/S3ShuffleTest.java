package io.rpmem.it;

import io.rpmem.it.driver.SparkSettings;
import io.rpmem.it.launch.DriverProcess;
import io.rpmem.it.launch.Drivers;
import io.rpmem.it.launch.Heavy;
import io.rpmem.it.launch.Slow;
import io.rpmem.it.launch.SparkInstall;
import io.rpmem.testkit.S3Server;
import java.io.IOException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;

/** Map output on a real S3 server. */
@Heavy
@Slow
@EnabledIfEnvironmentVariable(
    named = "RPMEM_S3_JARS",
    matches = ".+",
    disabledReason = "scripts/test-spark installs S3 if this class is named")
class S3ShuffleTest extends FileShuffleContract {
  private static S3Server server;
  private static DriverProcess application;

  S3ShuffleTest(Drivers drivers) {
    super(
        drivers,
        application,
        in(S3Server.BUCKET + "/shuffle")
            .withAll(new SparkSettings(S3Server.settings(server.port))));
  }

  @BeforeAll
  static void startTheServer(Drivers drivers) throws IOException {
    server = new S3Server(drivers.spark().folder("shuffle-s3"));
    application =
        launch(drivers, "on-s3", base -> SparkInstall.onClassPath(base, S3Server.classPath()));
  }

  @AfterAll
  static void stopTheServer() throws IOException {
    try {
      application.close();
    } finally {
      server.close();
    }
  }
}
