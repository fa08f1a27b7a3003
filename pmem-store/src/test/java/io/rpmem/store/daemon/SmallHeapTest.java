package io.rpmem.store.daemon;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rpmem.store.client.ServerClient;
import io.rpmem.store.client.Shape;
import io.rpmem.store.client.Stores;
import io.rpmem.store.cluster.Application;
import io.rpmem.store.members.Child;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class SmallHeapTest {
  @RegisterExtension final Stores stores = new Stores();
  private final Cluster cluster = new Cluster(stores);

  @Test
  void aServerRefusesMoreMapsThanItsHeapHoldsUntilSomeAreFreed() throws Exception {
    Cluster.Node node = cluster.node();
    Process server =
        new ProcessBuilder(
                System.getProperty("java.home") + "/bin/java",
                "-Xmx32m",
                "-XX:TieredStopAtLevel=1",
                "-cp",
                Child.CLASS_PATH,
                KilledServer.class.getName(),
                node.poolDirs.get(0).toString(),
                node.overflowDir.toString())
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
    try {
      server.getOutputStream().write("0 serve\n".getBytes(UTF_8));
      server.getOutputStream().flush();
      String ready = server.inputReader(UTF_8).readLine();
      node.port = Integer.parseInt(ready.substring(KilledServer.READY.length()));
      Application application = cluster.application("many maps");
      ServerClient client = cluster.pool(application, 1);
      Shape many = new Shape(0, 1000, 1, 1, 10, 0);
      List<String> addresses = many.write(client);

      Shape more = new Shape(1, 1, 1, 1, 10, 0);
      assertThatThrownBy(() -> more.write(client)).hasMessageContainingAll("1000 maps", "-Xmx");
      many.check(client, addresses);

      cluster.keeper(application).freeShuffle(0);
      node.awaitMaps(0);
      more.check(client, more.write(client));
    } finally {
      server.destroyForcibly().waitFor();
    }
  }
}
