package io.rpmem.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.rpmem.it.driver.Driver;
import io.rpmem.it.driver.Settings;
import io.rpmem.it.jobs.Answer;
import io.rpmem.it.jobs.Payload;
import io.rpmem.it.jobs.Shuffles;
import io.rpmem.it.launch.Drivers;
import io.rpmem.it.launch.Heavy;
import io.rpmem.it.launch.OnSpark;
import io.rpmem.it.launch.Session;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Settings that cannot work stop the SparkContext from starting, and say what to change. */
@OnSpark
@Order(70)
class StartUpTest {
  private final Drivers drivers;

  StartUpTest(Drivers drivers) {
    this.drivers = drivers;
  }

  @ParameterizedTest(name = "{0}={1}")
  @CsvSource({
    "store, cloud, embedded",
    "pool.size, lots, lots",
    "pool.size, 1k, 8m",
    "pool.dir, no-such-folder, no-such-folder",
    "provider, pigeon, tcp",
    "sameHostMapping, perhaps, true",
    "interface, nosuch0, 127.0.0.1",
    "ports, 9-1, 9-1"
  })
  void aWrongSettingIsNamed(String name, String value, String hint) {
    assertThat(refusal(drivers.ours(Settings.LOCAL.rpmem(name, value))))
        .contains(Settings.PREFIX + name, hint);
  }

  @ParameterizedTest(name = "{0}")
  @CsvSource({
    "spark.shuffle.push.enabled, true, false",
    "spark.shuffle.useOldFetchProtocol, true, false",
    "spark.shuffle.service.enabled, true, true",
    "spark.dynamicAllocation.shuffleTracking.enabled, false, true"
  })
  void aCombinationThatCannotWorkIsRefused(String key, boolean value, boolean dynamic) {
    Settings settings =
        Settings.CLUSTER.with("spark.dynamicAllocation.enabled", dynamic).with(key, value);

    assertThat(refusal(drivers.ours(settings))).contains(key).containsIgnoringCase("rpmem");
  }

  @Heavy
  @Test
  void aPoolFolderThatExecutorsLackIsReportedToTheDriver() {
    drivers
        .ours(Settings.CLUSTER.rpmem("pool.dir", "/no/such/folder"))
        .run(
            driver -> {
              driver.allowFailures();
              assertThatThrownBy(() -> Shuffles.byHash(Payload.rdd(driver.sc(), 1, 1), 1).count())
                  .hasStackTraceContaining(Settings.PREFIX + "pool.dir")
                  .hasStackTraceContaining("/no/such/folder");
            });
  }

  @Test
  void aMisspeltSettingGetsAWarningThatNamesTheNearest() throws IOException {
    drivers.ours(Settings.LOCAL.rpmem("poolsize", "1g")).run(Driver::sc);

    assertThat(Files.readAllLines(drivers.ours().folder().resolve("driver.log")))
        .filteredOn(line -> line.contains(Settings.PREFIX + "poolsize"))
        .singleElement()
        .asString()
        .contains("WARN", Settings.PREFIX + "pool.size");
  }

  @Test
  void settingsWorkAsPeopleTypeThem() {
    Settings typed =
        Settings.LOCAL
            .rpmem("store", "Embedded ")
            .rpmem("pool.size", " 48M\r")
            .rpmem("provider", "TCP")
            .rpmem("sameHostMapping", "False");

    drivers
        .ours(typed)
        .run(
            driver -> {
              assertThat(Answer.of(Shuffles.byHash(Payload.rdd(driver.sc(), 2, 1), 2)))
                  .isEqualTo(Payload.answer(2, 1));
              assertThat(driver.pools().get(0)).hasSize(48L * Payload.MIB);
            });
  }

  @Test
  void earlyUnknownAndRepeatedUnregistrationsDoNothing() {
    drivers.ours().stopContext();
    drivers
        .ours(Settings.LOCAL)
        .run(
            driver -> {
              var shuffled = Shuffles.byHash(Payload.rdd(driver.sc(), 2, 1), 2);
              IntStream.of(0, 0, 12_345).forEach(Shuffles::deleteLocally);
              Shuffles.runMaps(driver, shuffled);
              IntStream.of(1, 12_345, 12_345).forEach(Shuffles::deleteLocally);

              assertThat(Answer.of(shuffled)).isEqualTo(Payload.answer(2, 1));
            });
  }

  /** Returns the messages of the failure to start, and of its causes. */
  static String refusal(Session session) {
    return session.call(
        driver -> {
          Throwable failure = catchThrowable(driver::sc);
          assertThat(failure).as("failure to start").isNotNull();
          return Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
              .map(Throwable::getMessage)
              .collect(Collectors.joining("\n"));
        });
  }
}
