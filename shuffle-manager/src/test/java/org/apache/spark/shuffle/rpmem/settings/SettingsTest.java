package org.apache.spark.shuffle.rpmem.settings;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rpmem.store.client.StoreConfig;
import java.util.List;
import java.util.Optional;
import org.apache.spark.SparkConf;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SettingsTest {
  private static Settings settings(String name, String value) {
    return new Settings(new SparkConf(false).set("spark.shuffle.rpmem." + name, value));
  }

  private static StoreConfig store(String name, String value) {
    return settings(name, value).storeConfig("host", List.of(), Optional.empty(), "owner");
  }

  @ParameterizedTest
  @ValueSource(strings = {"8g", "8G", "8gb", " 8 GB\r", "8192m", "8589934592"})
  void sizesWorkAsPeopleTypeThem(String size) {
    assertThat(store("pool.size", size).poolBytes()).isEqualTo(8L << 30);
  }

  @Test
  void letterCaseAndSpacesDoNotMatter() {
    assertThat(store("samehostmapping", " FALSE\r").sameHostMapping()).isFalse();
    assertThat(store("provider", "TCP ").provider()).isEqualTo("tcp");
    assertThat(store("pool.dir", "/a, /B ,").poolDirs()).containsExactly("/a", "/B");
    assertThat(store("ports", "41000 - 41099").lastPort()).isEqualTo(41099);
    assertThat(settings("STORE", "Embedded").warnings()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "pool.size, lots, 8g",
    "pool.size, 1.5g, whole number",
    "pool.size, 0, above zero",
    "pool.size, -1g, 8g",
    "pool.size, 99999999999p, 8g",
    "writeBuffer, 32, from 1m to 128m",
    "readBuffer, 2g, from 1m to 1024m",
    "sameHostMapping, yes, true or false",
    "ports, 41000, 41000-41099",
    "ports, 50000-70000, 41000-41099",
    "store, cloud, embedded"
  })
  void aWrongValueNamesTheSettingAndTheFix(String name, String value, String fix) {
    assertThatThrownBy(() -> settings(name, value))
        .hasMessageContainingAll("spark.shuffle.rpmem." + name, "'" + value + "'", fix);
  }

  @Test
  void aMisspeltKeyNamesTheNearestSetting() {
    assertThat(settings("pool.sise", "8g").warnings())
        .singleElement()
        .asString()
        .contains("rpmem.pool.sise", "nearest is spark.shuffle.rpmem.pool.size");
  }

  @Test
  void twoSpellingsOfOneKeyMustAgree() {
    SparkConf conf =
        new SparkConf(false)
            .set("spark.shuffle.rpmem.provider", "tcp")
            .set("spark.shuffle.rpmem.Provider", "verbs");
    assertThatThrownBy(() -> new Settings(conf)).hasMessageContaining("set twice");
  }
}
