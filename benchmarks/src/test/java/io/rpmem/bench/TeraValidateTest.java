package io.rpmem.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.examples.terasort.TeraChecksum;
import org.apache.hadoop.examples.terasort.TeraGen;
import org.apache.hadoop.examples.terasort.TeraValidate;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs scripts/terasort between Hadoop's own generator and Hadoop's own validator. */
@Tag("slow")
class TeraValidateTest {
  @TempDir Path folder;

  @Test
  void hadoopAcceptsOurSortOfItsFiles() throws Exception {
    assumeTrue(System.getenv("SPARK_HOME") != null, "Needs SPARK_HOME, set by scripts/test slow");
    hadoop(new TeraGen(), "200000", at("in"));

    Path log = folder.resolve("log");
    Process sort =
        new ProcessBuilder(
                System.getProperty("rpmem.root") + "/scripts/terasort",
                "--input=" + at("in"),
                "--output=" + at("out"),
                "--results=" + at("results"),
                "--partitions=5",
                "--conf=spark.driver.extraJavaOptions=-XX:TieredStopAtLevel=1",
                "--conf=spark.executor.extraJavaOptions=-XX:TieredStopAtLevel=1",
                "--repeats=1")
            .redirectErrorStream(true)
            .redirectOutput(log.toFile())
            .start();
    try {
      assertThat(sort.waitFor(10, TimeUnit.MINUTES)).isTrue();
    } finally {
      sort.destroy();
    }
    assertThat(sort.exitValue()).as(Files.readString(log)).isZero();

    hadoop(new TeraValidate(), at("out"), at("verdict"));
    hadoop(new TeraChecksum(), at("in"), at("sum"));
    // TeraValidate writes a line for each fault, and then the checksum of what it read.
    String inputSum = Files.readString(folder.resolve("sum/part-r-00000")).strip();
    assertThat(Files.readAllLines(folder.resolve("verdict/part-r-00000")))
        .containsExactly("checksum\t" + inputSum);
    assertThat(folder.resolve("out/part-r-00004")).isNotEmptyFile();
  }

  private String at(String name) {
    return folder.resolve(name).toString();
  }

  private void hadoop(Tool tool, String... args) throws Exception {
    var conf = new Configuration();
    conf.set("hadoop.tmp.dir", at("hadoop"));
    conf.set("mapreduce.jobtracker.staging.root.dir", at("staging"));
    conf.set("mapreduce.client.completion.pollinterval", "100");
    assertThat(ToolRunner.run(conf, tool, args)).isZero();
  }
}
