package io.rpmem.hadoop.fs;

import static io.rpmem.hadoop.fs.TestFiles.assertHolds;
import static io.rpmem.hadoop.fs.TestFiles.names;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import io.rpmem.store.lifetime.IoWork;
import io.rpmem.testkit.Await;
import io.rpmem.testkit.Child;
import io.rpmem.testkit.InSharedMemory;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Kills servers, writers and ZooKeeper at random, while writers write and a reader looks on. */
class FileKillTest {
  private static final int KILLS = Integer.getInteger("rpmem.test.fileKills", 3);
  private static final long SEED = Long.getLong("rpmem.test.seed", 1);

  @TempDir(factory = InSharedMemory.class)
  java.nio.file.Path folder;

  private final List<Child> writers = new ArrayList<>();
  private final Set<String> seenWhole = ConcurrentHashMap.newKeySet();
  private volatile boolean over;

  @Test
  void closedFilesStayWholeNoHalfTreeIsSeenAndNoBlockLeaks() throws Exception {
    var random = new SplittableRandom(SEED);
    try (var pool = new FilePool(folder, 3, FilePool.ACCEPT)) {
      FileSystem fs = pool.open(KilledWriter.NAME);
      fs.mkdirs(new Path("/done"));
      CompletableFuture<Void> reader =
          CompletableFuture.supplyAsync(() -> IoWork.inFuture(() -> watch(fs)));
      try {
        Child[] running = {startWriter(pool), startWriter(pool)};
        for (int kill = 0; kill < KILLS && !reader.isDone(); kill++) {
          awaitProgress(running);
          Thread.sleep(random.nextInt(200));
          // The first three are one of each kind.
          int victim = kill < 3 ? 2 * kill + 1 : random.nextInt(6);
          if (victim < 3) {
            pool.servers.get(victim).kill();
          } else if (victim < 5) {
            running[victim - 3].close();
            running[victim - 3] = startWriter(pool);
          } else {
            pool.zooKeeper.kill();
          }
          pool.startAll();
        }
        awaitProgress(running);
      } finally {
        over = true;
        writers.forEach(Child::close);
      }
      reader.get();

      checkWhatWasAcknowledged(fs);
      fs.delete(new Path("/staging"), true);
      fs.delete(new Path("/done"), true);
      pool.awaitBlocks(KilledWriter.NAME, 0);
      Await.passing(() -> assertThat(pool.inodes(KilledWriter.NAME)).isOne());
    }
  }

  private Child startWriter(FilePool pool) throws IOException {
    writers.add(
        Child.java(
            folder,
            Child.CLASS_PATH,
            KilledWriter.class.getName(),
            pool.url(),
            "w" + writers.size()));
    return writers.get(writers.size() - 1);
  }

  private static void awaitProgress(Child[] running) throws InterruptedException {
    int[] printed = Stream.of(running).mapToInt(writer -> writer.out().length()).toArray();
    for (int i = 0; i < running.length; i++) {
      Child writer = running[i];
      int before = printed[i];
      Await.passing(
          () ->
              assertThat(writer.out().substring(before))
                  .as("after %s", writer.err())
                  .contains("renamed"));
    }
  }

  /** A tree that has its final name is whole, until it is gone. */
  private Void watch(FileSystem fs) throws IOException {
    while (!over) {
      for (String tree : names(fs, "/done")) {
        try {
          if (!seenWhole.contains(tree)) {
            assertThat(names(fs, "/done/" + tree)).containsExactly("a", "b");
            assertThat(names(fs, "/done/" + tree + "/b")).containsExactly("c", "d");
            assertThat(fs.exists(new Path("/staging", tree))).isFalse();
            assertHolds(fs, "/done/" + tree + "/a", KilledWriter.contentOf(tree, "a"));
            seenWhole.add(tree);
          }
        } catch (FileNotFoundException e) {
          assertThat(fs.exists(new Path("/done", tree))).as("%s", e).isFalse();
        }
      }
      LockSupport.parkNanos(20_000_000);
    }
    return null;
  }

  private void checkWhatWasAcknowledged(FileSystem fs) throws IOException {
    Set<String> steps = writers.stream().flatMap(writer -> writer.out().lines()).collect(toSet());
    Set<String> done = Set.copyOf(names(fs, "/done"));
    int checked = 0;
    for (String step : steps) {
      String[] words = step.split(" ", -1);
      String tree = words[1];
      boolean mayBeGone = steps.contains("deleting " + tree) && !done.contains(tree);
      switch (words[0]) {
        case "closed" -> {
          if (!mayBeGone) {
            String place = done.contains(tree) ? "/done/" : "/staging/";
            assertHolds(fs, place + tree + "/" + words[2], KilledWriter.contentOf(tree, words[2]));
            checked++;
          }
        }
        case "renamed" -> assertThat(mayBeGone || done.contains(tree)).as(step).isTrue();
        case "deleted" -> assertThat(done).doesNotContain(tree);
        default -> assertThat(step).startsWith("deleting");
      }
    }
    System.out.printf(
        "%d kills: %d closed files read back, %d trees seen whole meanwhile, %d writes failed%n",
        KILLS,
        checked,
        seenWhole.size(),
        writers.stream()
            .flatMap(writer -> writer.err().lines())
            .filter(line -> line.startsWith("java."))
            .count());
    assertThat(checked).isPositive();
    assertThat(seenWhole).isNotEmpty();
  }
}
