package io.rpmem.store.pool;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PoolGrowthTest {
  private static final long MIB = 1 << 20;

  @TempDir Path directory;

  @Test
  void aLargeExecutorsPoolAddsSeveralFilesAtOnceAndKeepsToItsSize() throws IOException {
    var config =
        new PoolConfig(
            List.of(directory.toString()),
            1100 * MIB,
            0,
            0,
            8,
            List.of(),
            -1,
            Duration.ofMinutes(1),
            "a",
            1,
            PoolSettings.FLAGS);
    EmbeddedPool pool = EmbeddedPool.open(config, null, /* pinsMemory= */ true);
    try {
      Set<Integer> counts = new HashSet<>();
      while (pool.newSlab(0) != null) {
        counts.add(pool.files.size());
      }
      assertThat(pool.files)
          .extracting(file -> file.bytes() / MIB)
          .containsExactly(64L, 64L, 128L, 256L, 256L, 256L, 76L);
      assertThat(pool.files).extracting(PoolFile::number).doesNotHaveDuplicates();
      assertThat(counts).doesNotContain(5);
    } finally {
      pool.close();
    }
    assertThat(directory).isEmptyDirectory();
  }
}
