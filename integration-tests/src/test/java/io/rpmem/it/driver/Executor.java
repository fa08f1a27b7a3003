package io.rpmem.it.driver;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.spark.SparkEnv;

/** What a task can see of the executor that runs it. */
public final class Executor {
  private Executor() {}

  public static String id() {
    return SparkEnv.get().executorId();
  }

  public static long pid() {
    return ProcessHandle.current().pid();
  }

  /** Returns the values of the product's metrics source. */
  @SuppressWarnings("unchecked")
  public static Map<String, Object> gauges() {
    return ((Supplier<Map<String, Object>>) SparkEnv.get().shuffleManager()).get();
  }

  public static long gauge(String name) {
    return ((Number) gauges().get(name)).longValue();
  }

  public static long storedBytes() {
    return gauge("poolUsedBytes") + gauge("overflowUsedBytes");
  }

  /** Returns the files in the folders where stock Spark puts shuffle output and spills. */
  public static List<String> blockFiles() throws IOException {
    List<String> names = new ArrayList<>();
    for (File folder : SparkEnv.get().blockManager().diskBlockManager().localDirs()) {
      Driver.filesUnder(folder.toPath()).forEach(file -> names.add(file.toString()));
    }
    return names;
  }

  public static long status(String field) throws IOException {
    return status(pid(), field);
  }

  /** Returns a number from /proc/PID/status. Sizes there are in KiB. */
  public static long status(long pid, String field) throws IOException {
    List<String> lines = Files.readAllLines(Path.of("/proc/" + pid + "/status"));
    String line = lines.stream().filter(l -> l.startsWith(field + ":")).findFirst().orElseThrow();
    return Long.parseLong(line.replaceAll("\\D", ""));
  }

  /** Sends a signal to a process that these tests started. */
  public static void signal(long pid, String signal) throws Exception {
    Process kill = new ProcessBuilder("sh", "-c", "kill -" + signal + " " + pid).start();
    assertThat(kill.waitFor()).as("kill -%s %d", signal, pid).isZero();
    if (signal.equals("STOP")) {
      // Threads run on for a moment after it is sent.
      Path status = Path.of("/proc/" + pid + "/status");
      Await.passing(() -> assertThat(Files.readString(status)).contains("T (stopped)"));
    }
  }
}
