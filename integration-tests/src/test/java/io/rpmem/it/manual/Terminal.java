package io.rpmem.it.manual;

import static org.assertj.core.api.Assertions.assertThat;

import io.rpmem.it.driver.SparkSettings;
import io.rpmem.it.launch.SparkInstall;
import io.rpmem.testkit.Child;
import java.io.IOException;
import java.io.Writer;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** One shell, on a machine whose Spark has two executor JVMs and knows nothing of the product. */
public final class Terminal {
  public static final Path CHECKOUT = SparkInstall.productJar().resolve("../../..").normalize();

  private static final Pattern STARTS_SPARK = Pattern.compile("spark-submit|\\.session\\(");
  private static final Pattern USES_STORE =
      Pattern.compile("(RPMem Shuffle|rpmem://\\w+): medium=");

  private final SparkInstall spark;
  private final Path logs;
  private final Path elsewhere;

  /** {@code elsewhere} is an empty folder outside the checkout. */
  public Terminal(SparkInstall spark, String name, Path elsewhere) throws IOException {
    this.spark = spark;
    this.logs = spark.folder(name);
    this.elsewhere = elsewhere;
  }

  /** Clones the checkout's last commit by its URL. */
  public Path freshClone() throws Exception {
    Path clone = elsewhere.resolve("clone");
    Child.output(
        new ProcessBuilder("git", "clone", "file://" + CHECKOUT, clone.toString()),
        logs.resolve("clone.log"));
    return clone;
  }

  /**
   * Each command must succeed, each step must print what it says, and each that starts Spark must
   * use the product's shuffle or its file system on both executors.
   */
  public void run(Path directory, List<Step> steps) throws Exception {
    Path script = Files.writeString(logs.resolve("script.sh"), script(steps));
    ProcessBuilder shell = spark.command("", new SparkSettings(Map.of()), directory);
    shell.command("bash", script.toString());
    prepare(shell.environment());
    Child.output(shell, logs.resolve("shell.log"));

    for (int i = 0; i < steps.size(); i++) {
      Step step = steps.get(i);
      for (String line : step.prints()) {
        assertThat(logs.resolve(i + ".log")).content().contains(line);
      }
      if (STARTS_SPARK.matcher(step.commands()).find()) {
        try (Stream<Path> files = Files.walk(logs.resolve(i + ".work"))) {
          assertThat(files.filter(file -> file.endsWith("stderr")))
              .as("executors' logs of %s", step.commands())
              .hasSize(2)
              .allSatisfy(log -> assertThat(log).content().containsPattern(USES_STORE));
        }
      }
    }
  }

  private String script(List<Step> steps) throws IOException {
    String port = String.valueOf(freePort());
    StringBuilder script =
        new StringBuilder(
            """
            set -eo pipefail
            # A daemon is no child of this shell. Its pid file is empty once it has been stopped.
            trap 'cat "$RPMEM_RUN_DIR"/*.pid 2>/dev/null | xargs -r kill -9 || true' EXIT
            """);
    for (int i = 0; i < steps.size(); i++) {
      String commands =
          steps
              .get(i)
              .commands()
              // This test is a part of that command.
              .replaceAll("(?m)^scripts/test *(#.*)?$", "scripts/test --help")
              .replaceAll("(scripts/|rpmem-)terasort", "$0 --size 20m --repeats 1")
              .replace("7461", port)
              .replace("/dev/shm", elsewhere.toString());
      script.append(
          """
          echo "step %1$d: see %2$s.log" && mkdir "$SPARK_HOME/work"
          {
          %3$s
          } >'%2$s.log' 2>&1
          mv "$SPARK_HOME/work" '%2$s.work'
          """
              .formatted(i, logs.resolve(String.valueOf(i)), commands));
    }
    return script.toString();
  }

  private void prepare(Map<String, String> environment) throws IOException {
    Properties defaults = new Properties();
    defaults.putAll(spark.base(logs).values());
    defaults.put("spark.master", SparkSettings.CLUSTER.get("spark.master"));
    defaults.put("spark.cores.max", "2");
    defaults.put("spark.scheduler.minRegisteredResourcesRatio", "1");
    defaults.put("spark.task.maxFailures", "1");
    defaults.put("spark.jars.ivy", elsewhere.resolve("ivy").toString());
    try (Writer out = Files.newBufferedWriter(logs.resolve("spark-defaults.conf"))) {
      defaults.store(out, null);
    }
    environment.put("SPARK_CONF_DIR", logs.toString());
    // Other tests' executors are at work in the shared home.
    for (String part : List.of("bin", "jars", "python")) {
      Files.createSymbolicLink(logs.resolve(part), spark.home().resolve(part));
    }
    environment.put("SPARK_HOME", logs.toString());
    // In place of Spark's public repositories, so that only one that a command names can serve.
    environment.put("DEFAULT_ARTIFACT_REPOSITORY", elsewhere.resolve("none").toUri().toString());
    // pip then takes PySpark as installed.
    Path installed = spark.home().resolve("jars").toRealPath().getParent().getParent();
    environment.put("PYTHONPATH", installed.toString());
    environment.put("PATH", logs.resolve("bin") + ":" + environment.get("PATH"));
    environment.put("TMPDIR", elsewhere.toString());
    environment.put("RPMEM_RUN_DIR", logs.resolve("daemons").toString());
    environment.put("RPMEM_JAVA_OPTS", Child.QUICK_START);
  }

  private static int freePort() throws IOException {
    try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return socket.getLocalPort();
    }
  }
}
