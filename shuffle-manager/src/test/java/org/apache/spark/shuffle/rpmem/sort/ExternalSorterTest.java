package org.apache.spark.shuffle.rpmem.sort;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.memory.MemoryMode;
import org.apache.spark.shuffle.rpmem.RpmemShuffleManager;
import org.apache.spark.shuffle.rpmem.memory.TaskMemory;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import scala.Tuple2;

/** The paths that only a shortage of memory takes, in a local Spark. */
class ExternalSorterTest {
  private static final String KRYO = "org.apache.spark.serializer.KryoSerializer";
  private static final String JAVA = "org.apache.spark.serializer.JavaSerializer";
  private static final int RECORDS = 100_000;

  private static SparkConf conf(String serializer) {
    return new SparkConf(false)
        .setMaster("local[1]")
        .setAppName("sorter")
        .set("spark.ui.enabled", "false")
        .set("spark.driver.host", "127.0.0.1")
        .set("spark.serializer", serializer)
        .set("spark.shuffle.manager", RpmemShuffleManager.class.getName());
  }

  private static List<Tuple2<String, Integer>> records() {
    // "Aa" and "BB" have one hash code, so every key collides with another.
    return IntStream.range(0, RECORDS)
        .mapToObj(i -> new Tuple2<>((i % 2 == 0 ? "Aa" : "BB") + i / 2 * 7919 % 20_000, i))
        .toList();
  }

  private static List<Tuple2<String, Integer>> sorted() {
    return records().stream().sorted(Comparator.comparing(Tuple2::_1)).toList();
  }

  private static Map<String, Integer> sums() {
    return records().stream().collect(Collectors.toMap(Tuple2::_1, Tuple2::_2, Integer::sum));
  }

  @ParameterizedTest
  @ValueSource(strings = {KRYO, JAVA})
  void hundredsOfSpillsGiveAStableSortAndOneCombinerPerKey(String serializer) {
    SparkConf conf =
        conf(serializer).set("spark.shuffle.spill.numElementsForceSpillThreshold", "500");
    try (var spark = new JavaSparkContext(conf)) {
      JavaPairRDD<String, Integer> input = spark.parallelizePairs(records(), 1);

      assertThat(input.sortByKey(true, 1).collect()).isEqualTo(sorted());
      List<Tuple2<String, Integer>> reduced = input.reduceByKey(Integer::sum, 1).collect();
      assertThat(reduced.stream().collect(Collectors.toMap(Tuple2::_1, Tuple2::_2)))
          .isEqualTo(sums());
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {KRYO, JAVA})
  void aSortBeingReadGivesItsMemoryToAConsumerThatNeedsIt(String serializer) {
    try (var spark = new JavaSparkContext(conf(serializer))) {
      Outcome outcome =
          spark
              .parallelizePairs(records(), 1)
              .sortByKey(true, 1)
              .mapPartitions(ExternalSorterTest::readUnderPressure)
              .first();

      assertThat(outcome.heldBefore).isPositive();
      assertThat(outcome.heldAfter).isZero();
      assertThat(outcome.spilledBytes).isPositive();
      assertThat(outcome.records).isEqualTo(sorted());
    }
  }

  private static final class Outcome implements Serializable {
    private static final long serialVersionUID = 1L;
    final List<Tuple2<String, Integer>> records = new ArrayList<>();
    long heldBefore;
    long heldAfter;
    long spilledBytes;
  }

  private static Iterator<Outcome> readUnderPressure(Iterator<Tuple2<String, Integer>> sorted) {
    TaskContext task = TaskContext.get();
    var outcome = new Outcome();
    while (sorted.hasNext()) {
      if (outcome.records.size() == 1000) {
        outcome.heldBefore = task.taskMemoryManager().getMemoryConsumptionForThisTask();
        var greedy = new TaskMemory(task, MemoryMode.ON_HEAP, () -> {});
        greedy.cover(2 * SparkEnv.get().memoryManager().maxOnHeapStorageMemory() + (1L << 30));
        greedy.release();
        outcome.heldAfter = task.taskMemoryManager().getMemoryConsumptionForThisTask();
      }
      outcome.records.add(sorted.next());
    }
    outcome.spilledBytes = task.taskMetrics().diskBytesSpilled();
    return List.of(outcome).iterator();
  }
}
