package org.apache.spark.sql.rpmem.index;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.unsafe.types.UTF8String;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Indexes as released, of the ids 0 to 8 in three files, and of v0 to v3 for each id modulo 4. */
class StoredIndexTest {
  private final Configuration conf = new Configuration();

  @ParameterizedTest
  @ValueSource(strings = {"tree", "bits"})
  void anIndexOfTheFirstFormatFindsItsFiles(String name) throws Exception {
    IndexFolder folder =
        IndexFolder.of(new Path(getClass().getResource("/rpmem-oindex-v1").toURI()), conf);
    IndexFolder.Generation generation = folder.current().get(name);
    var index = new IndexReader(folder.read(generation), folder.parts(generation));

    assertThat(index.manifest.columnNames()).containsExactly("id", "v");
    assertThat(files(index, IndexKey.of(0, DataTypes.LongType, 4L))).containsExactly(1);
    assertThat(files(index, IndexKey.of(0, DataTypes.LongType, 9L))).isEmpty();
    assertThat(files(index, IndexKey.of(1, DataTypes.StringType, UTF8String.fromString("v2"))))
        .containsExactly(0, 2);
  }

  @Test
  void aLaterFormatIsRefused(@TempDir java.nio.file.Path table) throws IOException {
    Files.writeString(
        Files.createDirectory(table.resolve("_oindex")).resolve("index-i.000000001-a.json"),
        "{\"format\": \"rpmem-oindex-v2\"}");
    IndexFolder folder = IndexFolder.of(new Path(table.toUri()), conf);
    assertThatThrownBy(() -> folder.read(folder.current().get("i")))
        .hasMessageContaining("later RPMem Shuffle");
  }

  private int[] files(IndexReader index, byte[] key) throws IOException {
    String text = KeyRanges.text(key);
    return index.files(KeyRanges.between(text, KeyRanges.after(text)), conf).toArray();
  }
}
