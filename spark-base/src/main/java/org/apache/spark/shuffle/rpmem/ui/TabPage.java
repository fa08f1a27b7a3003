package org.apache.spark.shuffle.rpmem.ui;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rpmem.store.protocol.CacheUse;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Comparator;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.apache.spark.shuffle.rpmem.ledger.Snapshot;
import org.apache.spark.shuffle.rpmem.ledger.Snapshot.CachedTable;
import org.apache.spark.shuffle.rpmem.metrics.Counters;
import org.apache.spark.shuffle.rpmem.metrics.Metric;
import org.apache.spark.shuffle.rpmem.metrics.StoreUse;

/** Lays out one snapshot: totals, charts, stores and shuffles. */
final class TabPage {
  private static final int ROWS = 100;
  private static final Html STYLE = style();

  private record Row(int id, Integer stage, Counters counters) {
    long get(Metric metric) {
      return counters.get(metric);
    }
  }

  private final Snapshot snapshot;
  private final Counters totals;
  private final String fabric;
  private final int rows;
  private final IntFunction<Html> stageLink;

  TabPage(Snapshot snapshot, boolean allRows, IntFunction<Html> stageLink) {
    this.snapshot = snapshot;
    this.totals = Counters.of(snapshot.totals());
    this.fabric =
        totals.get(Metric.FILE_SYSTEM_BYTES) > 0 ? "File system" : UiText.fabric(snapshot.stores());
    this.rows = allRows ? Integer.MAX_VALUE : ROWS;
    this.stageLink = stageLink;
  }

  Html html() {
    return Html.of(
        """
        <style>%s</style>
        <div id="rpmem">
        <div class="rp-tiles">%s</div>
        <div class="rp-charts">
        <section><h5>Bytes read, by path</h5>%s</section>
        <section><h5>Read latency <small>a task's whole wait for one shuffle</small></h5>%s</section>
        <section><h5>Bytes held <small>by this application, in all stores</small></h5>%s</section>
        </div>
        <h4>Stores</h4>%s
        %s%s
        <h4>Shuffles</h4>%s
        </div>
        """,
        STYLE,
        tiles(),
        Charts.bytesByPath(totals, fabric),
        Charts.waits(totals),
        Charts.held(snapshot.timeline()),
        stores(),
        persistedRdds(),
        inputCache(),
        shuffles());
  }

  private Html tiles() {
    return Html.join(
        Stream.of(
            tile("Written", bytes(Metric.WRITTEN_BYTES), "by " + count(Metric.MAPS, "map")),
            tile("Read", UiText.bytes(totals.readBytes()), "in " + count(Metric.READS, "read")),
            tile("Median latency", waited(totals, 50), "99th " + waited(totals, 99)),
            tile("Spilled", bytes(Metric.SPILLED_BYTES), "in " + count(Metric.SPILLS, "spill")),
            tile("Failovers", UiText.count(totals.get(Metric.FAILOVERS)), "to another server")));
  }

  private String bytes(Metric metric) {
    return UiText.bytes(totals.get(metric));
  }

  private String count(Metric metric, String noun) {
    return UiText.count(totals.get(metric), noun);
  }

  private static Html tile(String label, String value, String detail) {
    return Html.of("<div><span>%s</span><b>%s</b><span>%s</span></div>", label, value, detail);
  }

  private static String waited(Counters counters, int percent) {
    return counters.get(Metric.READS) == 0 ? "–" : UiText.waitLimit(counters.waitBucket(percent));
  }

  private Html stores() {
    List<StoreUse> fullestFirst =
        snapshot.stores().stream()
            .sorted(
                Comparator.comparing(StoreUse::gone)
                    .thenComparingLong(store -> -permilleUsed(store))
                    .thenComparing(StoreUse::name))
            .toList();
    return new HtmlTable<StoreUse>()
        .text("Store", store -> (store.server() ? "Server " : "Executor ") + store.name())
        .text("State", StoreUse::state)
        .text("Medium", store -> UiText.medium(store.medium()))
        .text("Provider", store -> UiText.provider(store.provider()))
        .column("Pool use", "rp-wide", TabPage::permilleUsed, TabPage::poolBar)
        .bytes("Pool", StoreUse::poolBytes)
        .bytes("Used", StoreUse::usedBytes)
        .bytes(Bar.key("rp-pool", "This application"), StoreUse::ownBytes)
        .bytes("Its peak", StoreUse::peakBytes)
        .bytes(Bar.key("rp-overflow", "Its overflow"), StoreUse::overflowBytes)
        .html("rpmem-stores", fullestFirst, rows);
  }

  private static long permilleUsed(StoreUse store) {
    return Math.round(1000.0 * store.usedBytes() / Math.max(1, store.poolBytes()));
  }

  private static Html poolBar(StoreUse store) {
    return Bar.of(
        List.of(
            new Bar.Part("rp-pool", "This application", store.ownBytes()),
            new Bar.Part("rp-others", "Other use", store.usedBytes() - store.ownBytes())),
        store.poolBytes());
  }

  private List<CachedTable> largestFirst(boolean rdds) {
    return snapshot.tables().stream()
        .filter(table -> CacheUse.namesRdd(table.table()) == rdds)
        .sorted(Comparator.comparingLong(table -> -table.cachedBytes()))
        .toList();
  }

  private Html persistedRdds() {
    List<CachedTable> largestFirst = largestFirst(true);
    if (largestFirst.isEmpty()) {
      return Html.NONE;
    }
    return Html.of(
        "<h4>Cached DataFrames and RDDs</h4>%s",
        new HtmlTable<CachedTable>()
            .text("Name", CachedTable::table)
            .bytes("Cached", CachedTable::cachedBytes)
            .bytes("Found", CachedTable::hitBytes)
            .bytes("Computed", CachedTable::missBytes)
            .number("Evictions", CachedTable::evictions, rdd -> UiText.count(rdd.evictions()))
            .html("rpmem-rdds", largestFirst, rows));
  }

  private Html inputCache() {
    List<CachedTable> largestFirst = largestFirst(false);
    if (largestFirst.isEmpty()) {
      return Html.NONE;
    }
    return Html.of(
        "<h4>Input cache</h4>%s",
        new HtmlTable<CachedTable>()
            .text("Table", CachedTable::table)
            .bytes("Cached", CachedTable::cachedBytes)
            .bytes("Hits", CachedTable::hitBytes)
            .bytes("Misses", CachedTable::missBytes)
            .number("Hit rate", TabPage::percentHit, table -> percentHit(table) + "%")
            .number("Evictions", CachedTable::evictions, table -> UiText.count(table.evictions()))
            .html("rpmem-input-cache", largestFirst, rows));
  }

  private static long percentHit(CachedTable table) {
    return 100 * table.hitBytes() / Math.max(1, table.hitBytes() + table.missBytes());
  }

  private Html shuffles() {
    List<Row> all =
        snapshot.shuffles().stream()
            .map(use -> new Row(use.id(), use.stage(), Counters.of(use.figures())))
            .toList();
    long most = all.stream().limit(rows).mapToLong(row -> row.counters.readBytes()).max().orElse(0);
    return new HtmlTable<Row>()
        .column("Id", "rp-number", Row::id, Row::id)
        .column(
            "Written by",
            "rp-name",
            row -> row.stage == null ? -1 : row.stage,
            row -> row.stage == null ? Html.NONE : stageLink.apply(row.stage))
        .bytes("Written", row -> row.get(Metric.WRITTEN_BYTES))
        .column(
            "Read, by path",
            "rp-wide",
            row -> row.counters.readBytes(),
            row -> Bar.of(Charts.paths(row.counters, fabric), most))
        .bytes(Bar.key("rp-in-place", "In place"), row -> row.get(Metric.IN_PLACE_BYTES))
        .bytes(Bar.key("rp-mapped", "Mapped"), row -> row.get(Metric.MAPPED_BYTES))
        .bytes(
            Bar.key("rp-fabric", fabric),
            row -> row.get(Metric.FABRIC_BYTES) + row.get(Metric.FILE_SYSTEM_BYTES))
        .bytes(Bar.key("rp-overflow", "Overflow"), row -> row.get(Metric.OVERFLOW_READ_BYTES))
        .number("Median wait", row -> waitOrder(row, 50), row -> waited(row.counters, 50))
        .number("99th", row -> waitOrder(row, 99), row -> waited(row.counters, 99))
        .number(
            "Spills", row -> row.get(Metric.SPILLS), row -> UiText.count(row.get(Metric.SPILLS)))
        .bytes("Spilled", row -> row.get(Metric.SPILLED_BYTES))
        .number(
            "Failovers",
            row -> row.get(Metric.FAILOVERS),
            row -> UiText.count(row.get(Metric.FAILOVERS)))
        .html("rpmem-shuffles", all, rows);
  }

  private static long waitOrder(Row row, int percent) {
    return row.get(Metric.READS) == 0 ? 0 : row.counters.waitBucket(percent) + 1L;
  }

  private static Html style() {
    try (InputStream css = TabPage.class.getResourceAsStream("page.css")) {
      return new Html(new String(css.readAllBytes(), UTF_8));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
