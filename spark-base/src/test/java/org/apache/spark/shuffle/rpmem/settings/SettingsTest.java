package org.apache.spark.shuffle.rpmem.settings;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rpmem.client.store.StoreConfig;
import io.rpmem.store.protocol.Merging;
import java.nio.file.Path;
import java.time.Duration;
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

  private static Settings placed(String store, String... namesAndValues) {
    SparkConf conf = new SparkConf(false).set("spark.shuffle.rpmem.store", store);
    for (int i = 0; i < namesAndValues.length; i += 2) {
      conf.set("spark.shuffle.rpmem." + namesAndValues[i], namesAndValues[i + 1]);
    }
    return new Settings(conf);
  }

  private static StoreConfig store(String name, String value) {
    return settings(name, value).storeConfig(List.of(), Optional.empty(), "owner");
  }

  @ParameterizedTest
  @CsvSource({
    "yarn, , 1",
    "k8s://https://host, , 1",
    "yarn, 9, 2",
    "local[*], 64, 8",
    "yarn, 500, 8"
  })
  void threadsGoByTheExecutorsCores(String master, String cores, int threads) {
    SparkConf conf = new SparkConf(false).setMaster(master);
    if (cores != null) {
      conf.set("spark.executor.cores", cores);
    }
    assertThat(new Settings(conf).clientConfig("host").transport().budget().threads())
        .isEqualTo(threads);
  }

  @ParameterizedTest
  @ValueSource(strings = {"8g", "8G", "8gb", " 8 GB\r", "8192m", "8589934592"})
  void sizesWorkAsPeopleTypeThem(String size) {
    assertThat(store("pool.size", size).poolBytes()).isEqualTo(8L << 30);
  }

  @ParameterizedTest
  @CsvSource({
    "spark.executor.memory=2g, 384",
    "spark.executor.memory=10g spark.kubernetes.memoryOverheadFactor=0.4, 4096",
    "spark.executor.memoryOverhead=1000 spark.executor.pyspark.memory=2g, 3048",
    "spark.memory.offHeap.size=1g, 384",
    "spark.memory.offHeap.size=1g spark.memory.offHeap.enabled=true, 1408"
  })
  void whatSparkGrantsBesideTheHeapIsPromised(String pairs, long mebibytes) {
    SparkConf conf = new SparkConf(false);
    for (String pair : pairs.split(" ", -1)) {
      conf.set(pair.split("=", -1)[0], pair.split("=", -1)[1]);
    }
    StoreConfig store = new Settings(conf).storeConfig(List.of(), Optional.empty(), "owner");
    assertThat(store.promisedBytes()).isEqualTo(mebibytes << 20);
  }

  @Test
  void letterCaseAndSpacesDoNotMatter() {
    assertThat(settings("samehostmapping", " FALSE\r").clientConfig("host").sameHostMapping())
        .isFalse();
    assertThat(settings("provider", "TCP ").clientConfig("host").transport().provider())
        .isEqualTo("tcp");
    assertThat(store("pool.dir", "/a, /B ,").poolDirs()).containsExactly("/a", "/B");
    assertThat(settings("ports", "41000 - 41099").clientConfig("host").transport().ports().last())
        .isEqualTo(41099);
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
  void serverSettingsHaveTheDocumentedDefaults() {
    ServerSettings pool = placed(" Pool\r", "servers", "a, b:7000").servers().orElseThrow();
    ServerSettings node = placed("NODE").servers().orElseThrow();

    assertThat(pool.replicas()).isEqualTo(2);
    assertThat(pool.lease()).hasMinutes(10);
    assertThat(pool.access().serverTimeout()).hasSeconds(10);
    assertThat(pool.fallback()).isFalse();
    assertThat(pool.merge()).isEqualTo(Merging.AHEAD);
    assertThat(pool.spillToPool()).isFalse();
    assertThat(node.spillToPool()).isFalse();
    assertThat(node.replicas()).isOne();
    assertThat(node.servers()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"120", "120s", "2m", "2MIN", " 2 min\r", "120000ms"})
  void timesWorkAsPeopleTypeThem(String time) {
    assertThat(placed("node", "lease", time).servers().orElseThrow().lease())
        .isEqualTo(Duration.ofMinutes(2));
  }

  @Test
  void theSecretFileKeepsItsLetterCase() {
    assertThat(
            placed("node", "secretfile", "/etc/Key \r")
                .servers()
                .orElseThrow()
                .access()
                .secretFile())
        .contains(Path.of("/etc/Key"));
  }

  @ParameterizedTest
  @CsvSource({
    "servers, a:port, zk://host:port/path",
    "servers, http://a:1, zk://host:port/path",
    "replicas, 0, from 1 to 8",
    "replicas, two, from 1 to 8",
    "replicas, 99999999999, from 1 to 8",
    "serverTimeout, soon, 30s",
    "serverTimeout, 10ms, from 1s to 1h",
    "lease, -5m, from 1s to 168h",
    "lease, 99999999999999d, from 1s to 168h",
    "label, a/b, letters",
    "merge, on, 'off, gather or ahead'",
    "fallback, yes, true or false"
  })
  void aWrongServerValueNamesTheSettingAndTheFix(String name, String value, String fix) {
    assertThatThrownBy(() -> placed("pool", "servers", "a", name, value))
        .hasMessageContainingAll("spark.shuffle.rpmem." + name, "'" + value + "'", fix);
  }

  @Test
  void aLabelComesBeforeTheApplicationsId() {
    assertThat(placed("node").servers().orElseThrow().newApplication("app-1").name())
        .isEqualTo("app-1");
    assertThat(
            placed("node", "label", "Etl").servers().orElseThrow().newApplication("app-1").name())
        .isEqualTo("Etl/app-1");
  }

  @Test
  void aPoolAndAFallbackNeedServers() {
    assertThatThrownBy(() -> placed("pool"))
        .hasMessageContaining("store=pool needs spark.shuffle.rpmem.servers");
    assertThatThrownBy(() -> placed("node", "fallback", "true"))
        .hasMessageContaining("fallback=true needs spark.shuffle.rpmem.servers");
  }

  @ParameterizedTest
  @CsvSource({
    "embedded, servers, a:1",
    "embedded, lease, never",
    "embedded, merge, off",
    "node, replicas, 2",
    "node, spillToPool, true"
  })
  void aSettingThatThePlacementIgnoresGetsAWarning(String store, String name, String value) {
    assertThat(placed(store, name, value).warnings())
        .singleElement()
        .asString()
        .contains("rpmem." + name + " is ignored", "store=" + store, "store=pool");
  }

  @Test
  void aFileSystemNeedsAFolderWithAScheme() {
    assertThat(placed("FileSystem", "filesystem.dir", " s3a://bucket ").fileSystemDir())
        .contains("s3a://bucket/");
    assertThatThrownBy(() -> placed("filesystem"))
        .hasMessageContaining("needs spark.shuffle.rpmem.filesystem.dir");
    assertThatThrownBy(() -> placed("filesystem", "filesystem.dir", "/tmp/shuffle"))
        .hasMessageContaining("a URI such as hdfs:///shuffle");
    assertThat(placed("embedded", "filesystem.dir", "hdfs:///a").warnings())
        .singleElement()
        .asString()
        .contains("only store=filesystem");
  }

  @Test
  void askingNodeForWhatItDoesAnywayGetsNoWarning() {
    assertThat(placed("node", "replicas", "1", "spillToPool", "False").warnings()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"pool.sise, pool.size", "SORT_AT_STORE, sortAtStore", "replica, replicas"})
  void aMisspeltKeyNamesTheNearestSetting(String typed, String real) {
    assertThat(settings(typed, "8g").warnings())
        .singleElement()
        .asString()
        .contains("rpmem." + typed, "nearest is spark.shuffle.rpmem." + real + ".");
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
