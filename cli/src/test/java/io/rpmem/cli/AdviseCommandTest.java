package io.rpmem.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.github.luben.zstd.ZstdOutputStreamNoFinalizer;
import com.ning.compress.lzf.LZFOutputStream;
import io.rpmem.testkit.Child;
import java.io.BufferedOutputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.zip.GZIPOutputStream;
import net.jpountz.lz4.LZ4BlockOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.xerial.snappy.SnappyOutputStream;

/** Odd and damaged logs. The integration tests have those that Spark writes. */
class AdviseCommandTest {
  @TempDir private Path folder;

  @Test
  void failedAndRepeatedMapsCostTimeButNoPool() throws IOException {
    new LogText()
        .start("a", 1)
        .job(0, 0, 0)
        .map(0, 0, "1", 100, "Success")
        .map(0, 1, "2", 70, "ExceptionFailure")
        .map(0, 1, "2", 300, "Success")
        .map(0, 0, "2", 100, "Success")
        .endJob(0)
        .map(0, 1, "1", 5, "TaskKilled")
        .end(9)
        .write(folder.resolve("log"));

    JsonNode application = advise(0).at("/applications/0");

    assertThat(application.at("/jobs/0/taskMillis").asLong()).isEqualTo(4000);
    assertThat(application.get("taskMillis").asLong()).isEqualTo(5000);
    assertThat(application.get("countedShare").asDouble()).isEqualTo(0.1);
    assertThat(application.get("heldBytes").asLong()).isEqualTo(400);
  }

  @Test
  void onlyAWaitInASecondScanSuggestsTheInputCache() throws IOException {
    new LogText()
        .start("a", 1)
        .scan(0, "Parquet", "(1 paths)[s3a://b/t]")
        .scan(1, "ORC", "(1 paths)[s3a://b/other]")
        .scan(2, "CSV", "(1 paths)[s3a://b/t]")
        .scan(3, "Parquet", "(2 paths)[s3a://b/t/day=1, s3a://b/t/day=2]")
        .end(2)
        .write(folder.resolve("log"));
    assertThat(advise(0).at("/applications/0/jobs").findValuesAsText("rescanWaitMillis"))
        .containsExactly("0", "0", "0", "900");
    assertThat(new Run("advise", folder.toString()).out())
        .contains("app-1 waited for 23% of", "inputCache.enabled=true");

    new LogText().start("a", 1).scan(0, "Parquet", "[t]").end(2).write(folder.resolve("log"));
    assertThat(new Run("advise", folder.toString()).out()).doesNotContain("inputCache");
  }

  @Test
  void anEmbeddedPoolIsSizedForTheFullestExecutor() throws IOException {
    new LogText()
        .start("a", 1)
        .job(0, 0, 0)
        .map(0, 0, "1", 30 << 20, "Success")
        .map(0, 1, "2", 10 << 20, "Success")
        .write(folder.resolve("log.inprogress"));

    JsonNode job = advise(0).at("/applications/0/jobs/0");

    assertThat(job.get("ended").asBoolean()).isFalse();
    assertThat(job.get("poolBytes").asLong()).isEqualTo(88 << 20);
    assertThat(job.get("executorPoolBytes").asLong()).isEqualTo(68 << 20);
  }

  @Test
  void onlyApplicationsThatOverlapAddUp() throws IOException {
    new LogText().start("a", 1).shuffle(0, 100).end(5).write(folder.resolve("a"));
    new LogText().start("b", 4).shuffle(0, 20).end(8).write(folder.resolve("site/b"));
    new LogText().start("c", 9).shuffle(0, 110).end(12).write(folder.resolve("c"));
    Files.createSymbolicLink(folder.resolve("site/loop"), folder);

    JsonNode total = advise(0).get("total");

    assertThat(total.get("writtenBytes").asLong()).isEqualTo(230);
    assertThat(total.get("heldBytes").asLong()).isEqualTo(120);
  }

  @Test
  void applicationsShareServersButNoExecutor() throws IOException {
    new LogText().start("a", 1).shuffle(0, 30 << 20).end(5).write(folder.resolve("a"));
    new LogText().start("b", 4).shuffle(0, 20 << 20).end(8).write(folder.resolve("b"));

    JsonNode total = advise(0).get("total");

    assertThat(total.get("poolBytes").asLong()).isEqualTo(108 << 20);
    assertThat(total.get("executorPoolBytes").asLong()).isEqualTo(68 << 20);
  }

  @ParameterizedTest
  @ValueSource(strings = {"plain", "lz4", "lzf", "snappy", "zstd", "gz"})
  void aLogThatIsCutAnywhereGivesWhatCameBefore(String codec) throws IOException {
    var log = new LogText().start("a", 1);
    IntStream.range(0, 400).forEach(id -> log.shuffle(id, 1));
    byte[] whole = packed(codec, log.end(2).bytes());
    int cuts = 12;
    for (int cut = 0; cut < cuts; cut++) {
      byte[] start = Arrays.copyOf(whole, cut < 3 ? 5 * cut : whole.length * cut / cuts);
      Files.write(folder.resolve("%02d.%s.inprogress".formatted(cut, codec)), start);
    }

    List<Long> tasks = new ArrayList<>();
    advise(0).get("applications").forEach(it -> tasks.add(it.get("tasks").asLong()));
    assertThat(tasks).isSorted().last().matches(count -> count > 250 && count < 400);

    Path cut = Files.write(folder.resolve("cut." + codec), Arrays.copyOf(whole, whole.length / 2));
    assertThat(advise(1).get("problems").findValuesAsText("path")).containsExactly(cut.toString());
  }

  @ParameterizedTest
  @ValueSource(strings = {"plain", "lz4", "lzf", "snappy", "zstd", "gz"})
  void randomDamageNeverStopsTheOtherLogs(String codec) throws IOException {
    var log = new LogText().start("a", 1).shuffle(0, 1).shuffle(1, 1).end(2);
    var random = new SplittableRandom(1);
    for (int i = 0; i < 200; i++) {
      byte[] bytes = packed(codec, log.bytes());
      bytes[random.nextInt(bytes.length)] = (byte) random.nextInt();
      Files.write(folder.resolve(i + "." + codec), bytes);
    }
    new LogText().start("last", 1).end(2).write(folder.resolve("z"));

    assertThat(advise(1).get("applications").findValuesAsText("name")).endsWith("last");
  }

  @Test
  void damageInTheMiddleOfALogInProgressIsNamed() throws IOException {
    var log = new LogText().start("a", 1);
    IntStream.range(0, 2000).forEach(id -> log.shuffle(id, 1));
    byte[] bytes = packed("lz4", log.bytes());
    Arrays.fill(bytes, 5000, 5100, (byte) 1);
    Files.write(folder.resolve("log.lz4.inprogress"), bytes);

    assertThat(advise(1).at("/applications/0/state").asText()).isEqualTo("damaged");
  }

  @Test
  void eachBadFileIsNamedWithWhatIsWrong() throws IOException {
    Files.writeString(folder.resolve("notes.txt"), "Dear all,\n");
    Files.createFile(folder.resolve("empty"));
    Files.createSymbolicLink(folder.resolve("link"), folder.resolve("nowhere"));
    Files.writeString(folder.resolve(".log.crc"), "hidden");
    new LogText().start("short", 1).write(folder.resolve("short"));
    new LogText()
        .start("holed", 1)
        .line("{\"Event\":\"SparkListenerTaskEnd\",\"Stage ID\":1}")
        .add("JobStart", "'Job ID':1,'Stage Infos':[null]")
        .shuffle(0, 7)
        .end(2)
        .write(folder.resolve("holed"));
    new LogText().start("gap", 1).write(folder.resolve("eventlog_v2_a/events_1_a"));
    new LogText().end(2).write(folder.resolve("eventlog_v2_a/events_3_a"));

    Run run = new Run("advise", folder.toString());

    assertThat(run.status()).isEqualTo(1);
    assertThat(run.err().replace("rpmem: " + folder + "/", "").lines())
        .containsExactly(
            "empty is empty",
            "eventlog_v2_a lacks some of its numbered files",
            "holed has 2 damaged lines, from line 2",
            "link does not exist",
            "notes.txt is not a Spark event log",
            "short ends before its application does");
    assertThat(run.out()).containsPattern("7 B .*\\(damaged\\) holed");
  }

  @Test
  void rolledFilesAreReadByNumberFromTheLastCompactedOne() throws IOException {
    Path rolled = folder.resolve("eventlog_v2_a");
    new LogText().start("a", 1).shuffle(0, 1000).write(rolled.resolve("events_8_a"));
    byte[] compacted = packed("zstd", new LogText().start("a", 1).bytes());
    Files.write(rolled.resolve("events_8_a.compact"), compacted);
    new LogText().shuffle(0, 1000).write(rolled.resolve("events_7_a.compact"));
    new LogText().job(1, 1, 1).write(rolled.resolve("events_9_a"));
    new LogText().map(1, 0, "1", 5, "Success").write(rolled.resolve("events_10_a"));
    Files.createFile(rolled.resolve("appstatus_a.inprogress"));

    JsonNode application = advise(0).at("/applications/0");

    assertThat(application.findValuesAsText("writtenBytes")).containsExactly("5", "5");
    assertThat(application.get("state").asText()).isEqualTo("in progress");
  }

  @Test
  void theTableHasTheHeaviestJobsAndNamesStayText() throws IOException {
    new LogText()
        .start("x\\u001b[2J\\ny", 1)
        .job(0, 0, 0)
        .endJob(0)
        .shuffle(1, 3 << 20)
        .end(2)
        .write(folder.resolve("log"));

    Run run = new Run("advise", "--jobs=1", "file://" + folder);

    assertThat(run.out().replaceAll(" +", " "))
        .contains("\n1 1.0 s 10.0% 100.0% - 3 MiB - - 14 MiB 14 MiB stage 1\n")
        .contains("heaviest of 2 jobs", "x\\u001b[2J y")
        .doesNotContain("stage 0", "\u001b");
  }

  @Test
  void sqlGainsOnlyWhereOurOperatorsWouldRun() throws IOException {
    String read = "records read";
    String built = "time in aggregation build";
    String probes = "avg hash probes per key";
    Object[][] tasks = {
      {read, 10_000_000, "sort time", 1000, "sort time", 2000},
      {"sort time", 3000},
      {read, 10_000_000, built, 9000, probes, 11},
      {read, 10_000_000, built, 9000},
      {read, 10_000_000, built, 9000, probes, 11, "time to build hash map", 1},
      {"shuffle records written", 10_000_000, built, 9000, probes, 11},
      {"shuffle records written", 100, built, 9000, probes, 11},
      {read, Long.MAX_VALUE, "sort time", 0}
    };
    var log = new LogText().start("a", 1);
    for (int id = 0; id < tasks.length; id++) {
      log.job(id, id, id).task(id, "sql", tasks[id]).endJob(id);
    }
    log.job(9, 9, 9).task(9, "other", tasks[0]).endJob(9).end(2).write(folder.resolve("log"));

    JsonNode jobs = advise(0).at("/applications/0/jobs");

    assertThat(jobs.findValues("sqlGain"))
        .extracting(JsonNode::asDouble)
        .containsExactly(1.75, 1.0, 1.19, 1.0, 1.0, 1.41, 1.0, 5.0);
    assertThat(new Run("advise", folder.toString()).out()).contains(" 1.8x ");
  }

  @Test
  void aLogOfOursHasNothingMoreToGain() throws IOException {
    new LogText()
        .add(
            "EnvironmentUpdate",
            "'Spark Properties':{'spark.shuffle.manager':'x.RpmemShuffleManager'}")
        .start("a", 1)
        .job(0, 0, 0)
        .task(0, "sql", "records read", 1_000_000, "sort time", 1000)
        .endJob(0)
        .end(2)
        .write(folder.resolve("log"));

    assertThat(advise(0).findValues("sqlGain")).isEmpty();
  }

  @Test
  void wrongUsageSaysWhatToDo() {
    Run remote = new Run("advise", "hdfs:///logs");
    assertThat(remote.status()).isEqualTo(2);
    assertThat(remote.err()).contains("only local files");
    assertThat(new Run("advise", "--jobs=-1", folder.toString()).status()).isEqualTo(2);
    assertThat(new Run("advise", folder.toString()).err()).contains("spark.eventLog.enabled");
  }

  @Test
  void aLongLogWithALongLineIsReadInASmallHeap() throws Exception {
    int jobs = 90_000;
    Path log = folder.resolve("log");
    try (OutputStream out = new BufferedOutputStream(Files.newOutputStream(log))) {
      out.write(new LogText().start("a", 1).bytes());
      String padding = "'Properties':{'plan':'" + "x".repeat(30 << 20) + "'}";
      out.write(new LogText().add("JobStart", "'Job ID':-1,'Stage Infos':[]," + padding).bytes());
      out.write(new LogText().task(0, "other", "collected", "x".repeat(30 << 20)).bytes());
      for (int id = 0; id < jobs; id++) {
        // A third of the jobs lose their end.
        var job = new LogText().job(id, id, id).map(id, 0, "1", 1, "Success");
        out.write((id % 3 == 0 ? job : job.endJob(id)).bytes());
      }
      out.write(new LogText().end(2).bytes());
    }

    try (Dist dist = new Dist(folder)) {
      dist.environment.put("RPMEM_JAVA_OPTS", Child.LEAN + " -Xmx32m");
      Child advise = dist.run("rpmem", "advise", log);
      assertThat(advise.status()).as(advise::toString).isZero();
      assertThat(advise.out()).contains("heaviest of " + (jobs + 1) + " jobs");
    }
  }

  private JsonNode advise(int status) throws IOException {
    Run run = new Run("advise", "--json", folder.toString());
    assertThat(run.status()).as(run.err()).isEqualTo(status);
    return new ObjectMapper().readTree(run.out());
  }

  /** Flushes as it goes, as Spark does. */
  private static byte[] packed(String codec, byte[] text) throws IOException {
    var bytes = new ByteArrayOutputStream();
    try (OutputStream out =
        switch (codec) {
          case "lz4" -> new LZ4BlockOutputStream(bytes, 4096);
          case "lzf" -> new LZFOutputStream(bytes).setFinishBlockOnFlush(true);
          case "snappy" -> new SnappyOutputStream(bytes);
          case "zstd" -> new ZstdOutputStreamNoFinalizer(bytes).setCloseFrameOnFlush(true);
          case "gz" -> new GZIPOutputStream(bytes, true);
          default -> bytes;
        }) {
      for (int at = 0; at < text.length; at += 5000) {
        out.write(text, at, Math.min(5000, text.length - at));
        out.flush();
      }
    }
    return bytes.toByteArray();
  }
}
