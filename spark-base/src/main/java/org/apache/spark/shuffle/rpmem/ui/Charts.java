package org.apache.spark.shuffle.rpmem.ui;

import java.util.List;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.shuffle.rpmem.ledger.Snapshot;
import org.apache.spark.shuffle.rpmem.metrics.Counters;
import org.apache.spark.shuffle.rpmem.metrics.Metric;
import org.apache.spark.ui.UIUtils;

/** The three charts at the top of the page. */
final class Charts {
  private static final int WIDTH = 1000;
  private static final int HEIGHT = 100;
  private static final int MIN_BUCKETS = 7;

  private Charts() {}

  static List<Bar.Part> paths(Counters counters, String fabric) {
    if (counters.get(Metric.FILE_SYSTEM_BYTES) > 0) {
      // An application that has this path has no other.
      return List.of(new Bar.Part("rp-fabric", fabric, counters.get(Metric.FILE_SYSTEM_BYTES)));
    }
    return List.of(
        new Bar.Part("rp-in-place", "In place", counters.get(Metric.IN_PLACE_BYTES)),
        new Bar.Part("rp-mapped", "Mapped", counters.get(Metric.MAPPED_BYTES)),
        new Bar.Part("rp-fabric", fabric, counters.get(Metric.FABRIC_BYTES)));
  }

  static Html bytesByPath(Counters totals, String fabric) {
    var overflow =
        new Bar.Part("rp-overflow", "Of these, overflow", totals.get(Metric.OVERFLOW_READ_BYTES));
    return Html.of(
        "<div class=\"rp-paths\">%s</div>",
        Html.join(
            Stream.concat(paths(totals, fabric).stream(), Stream.of(overflow))
                .map(
                    part ->
                        Html.of(
                            "<span>%s</span>%s<b>%s</b>",
                            part.label(),
                            Bar.of(List.of(part), totals.readBytes()),
                            UiText.bytes(part.bytes())))));
  }

  static Html waits(Counters totals) {
    if (totals.get(Metric.READS) == 0) {
      return Html.of("<p class=\"rp-dim\">Nothing has been read yet.</p>");
    }
    int buckets = Math.max(MIN_BUCKETS, totals.waitBucket(100) + 1);
    long most = IntStream.range(0, buckets).mapToLong(totals::readsIn).max().orElseThrow();
    Stream<Html> columns =
        IntStream.range(0, buckets)
            .mapToObj(
                bucket ->
                    Html.of(
                        "<div title=\"%s: %s\"><i style=\"height:%s%%\"></i><span>%s</span></div>",
                        UiText.waitLimit(bucket),
                        UiText.count(totals.readsIn(bucket), "read"),
                        totals.readsIn(bucket) == 0
                            ? 0.0
                            : Math.max(2, 100.0 * totals.readsIn(bucket) / most),
                        bucket % 3 == 0 ? UiText.waitLimit(bucket) : ""));
    return Html.of(
        "<div class=\"rp-top\">%s</div><div class=\"rp-columns\">%s</div>",
        UiText.count(most, "read"), Html.join(columns));
  }

  static Html held(List<Snapshot.Point> points) {
    if (points.isEmpty()) {
      return Html.of("<p class=\"rp-dim\">No store has reported yet.</p>");
    }
    ToLongFunction<Snapshot.Point> all = point -> point.poolBytes() + point.overflowBytes();
    long most = points.stream().mapToLong(all).max().orElseThrow();
    return Html.of(
        """
        <div class="rp-top"><span>%s</span><span>%s %s</span></div>
        <svg viewBox="0 0 %s %s" preserveAspectRatio="none" role="img" aria-label="Bytes over time">
        <path class="rp-overflow" d="%s"/><path class="rp-pool" d="%s"/></svg>
        <div class="rp-axis"><span>%s</span><span>%s</span></div>
        """,
        UiText.bytes(most),
        Bar.key("rp-pool", "In pools"),
        Bar.key("rp-overflow", "Overflow"),
        WIDTH,
        HEIGHT,
        steps(points, all, most),
        steps(points, Snapshot.Point::poolBytes, most),
        UIUtils.formatDate(points.get(0).time()),
        UIUtils.formatDate(points.get(points.size() - 1).time()));
  }

  /** The last twentieth of the width shows the last point, which would have no width otherwise. */
  private static Html steps(
      List<Snapshot.Point> points, ToLongFunction<Snapshot.Point> bytes, long most) {
    long start = points.get(0).time();
    long span = Math.max(1, points.get(points.size() - 1).time() - start);
    Stream<Html> steps =
        points.stream()
            .map(
                point ->
                    Html.of(
                        "H%sV%s",
                        0.95 * WIDTH * (point.time() - start) / span,
                        HEIGHT * (1 - (double) bytes.applyAsLong(point) / Math.max(1, most))));
    return Html.of("M0 %s%sH%sV%sZ", HEIGHT, Html.join(steps), WIDTH, HEIGHT);
  }
}
