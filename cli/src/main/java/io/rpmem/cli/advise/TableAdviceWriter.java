package io.rpmem.cli.advise;

import io.rpmem.cli.options.ByteSize;
import io.rpmem.cli.text.TerminalText;
import io.rpmem.cli.text.TextTable;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.PriorityQueue;
import java.util.stream.Stream;

/** The advice for people: each application's heaviest jobs, then all applications. */
final class TableAdviceWriter implements AdviceWriter {
  private static final List<String> HEADINGS =
      List.of(
          "TASK TIME",
          "COUNTED",
          "AT MOST",
          "SQL GAIN",
          "WRITTEN",
          "MEAN BLOCK",
          "SPILLED",
          "POOL",
          "PER EXECUTOR");

  private static final String LEGEND =
      """
      COUNTED       The share of task time that Spark counts as shuffle: writing files and waiting for
                    blocks. It leaves out most serializing and sorting, where RPMem Shuffle saves most.
      AT MOST       The share of task time in tasks that write or read a shuffle, your own code included.
                    The saving is less than this.
      SQL GAIN      An estimate of how many times as fast stock Spark's SQL tasks would be, once warm.
      POOL          For one copy of the map output that is needed at once. Multiply it by `replicas`.
      PER EXECUTOR  spark.shuffle.rpmem.pool.size for embedded stores.\
      """;

  /** Less may be no more than a wait for a busy core. */
  private static final double NOTABLE_WAIT_SHARE = 0.2;

  private static final Comparator<JobCost> LIGHTEST_FIRST =
      Comparator.comparingLong((JobCost job) -> job.work().atMostMillis())
          .thenComparing(job -> -job.id());

  private final PrintWriter out;
  private final int jobsShown;
  private final PriorityQueue<JobCost> heaviest = new PriorityQueue<>(LIGHTEST_FIRST);

  TableAdviceWriter(PrintWriter out, int jobsShown) {
    this.out = out;
    this.jobsShown = jobsShown;
  }

  @Override
  public void add(JobCost job) {
    heaviest.add(job);
    if (heaviest.size() > jobsShown) {
      heaviest.remove();
    }
  }

  @Override
  public void add(ApplicationCost application) {
    if (heaviest.isEmpty()) {
      return;
    }
    List<List<Object>> rows = new ArrayList<>(List.of(row("JOB", HEADINGS, "NAME")));
    heaviest.stream()
        .sorted(Comparator.comparingInt(JobCost::id))
        .forEach(
            job ->
                rows.add(
                    row(
                        job.id(),
                        cells(job.work(), job.held()),
                        (job.ended() ? "" : "(unfinished) ") + oneLine(job.name()))));
    out.println(TerminalText.printable(id(application) + "  " + name(application)));
    out.println(TextTable.of(rows));
    if (application.jobs() > heaviest.size()) {
      out.printf(
          "These are the heaviest of %d jobs. --jobs or --json shows more.%n", application.jobs());
    }
    out.println();
    heaviest.clear();
  }

  @Override
  public void finish(List<ApplicationCost> all, Map<Path, String> problems) {
    if (all.isEmpty()) {
      return;
    }
    List<List<Object>> rows = new ArrayList<>(List.of(row("APPLICATION", HEADINGS, "NAME")));
    all.stream()
        .sorted(Comparator.comparingLong(application -> -application.work().atMostMillis()))
        .forEach(it -> rows.add(row(id(it), cells(it.work(), it.held()), name(it))));
    if (all.size() > 1) {
      List<String> total = cells(ApplicationCost.totalWork(all), ApplicationCost.heldTogether(all));
      rows.add(row("all", total, "(pools for those that ran at the same time)"));
    }
    out.println(TextTable.of(rows));
    out.println();
    out.println(LEGEND);
    all.stream()
        .filter(it -> it.work().rescanWaitShare() >= NOTABLE_WAIT_SHARE)
        .forEach(this::adviseInputCache);
  }

  private void adviseInputCache(ApplicationCost application) {
    out.println();
    out.println(
        String.format(
            Locale.ROOT,
            "%s waited for %.0f%% of its task time in scans of tables that it had read before.%n"
                + "spark.rpmem.inputCache.enabled=true would save up to that much.",
            TerminalText.printable(id(application)),
            100 * application.work().rescanWaitShare()));
  }

  private static List<Object> row(Object first, List<String> cells, String name) {
    return Stream.of(List.of(first), cells, List.of(name)).<Object>flatMap(List::stream).toList();
  }

  private static List<String> cells(TaskTotals work, Footprint held) {
    return List.of(
        duration(work.taskMillis()),
        String.format(Locale.ROOT, "%.1f%%", 100 * work.countedShare()),
        String.format(Locale.ROOT, "%.1f%%", 100 * work.atMostShare()),
        work.sqlGain().isPresent()
            ? String.format(Locale.ROOT, "%.1fx", work.sqlGain().getAsDouble())
            : "-",
        size(work.writtenBytes()),
        size(work.readBytes() / Math.max(1, work.readBlocks())),
        size(work.spilledBytes()),
        size(held.poolBytes()),
        size(held.executorPoolBytes()));
  }

  private static String id(ApplicationCost application) {
    String id = Objects.requireNonNullElse(application.id(), application.log().path().toString());
    return application.attempt() == null ? id : id + "_" + application.attempt();
  }

  private static String name(ApplicationCost application) {
    return (application.state().equals("finished") ? "" : "(" + application.state() + ") ")
        + (application.log().compacted() ? "(compacted) " : "")
        + (ApplicationCost.isOurs(application.shuffleManager()) ? "(on RPMem) " : "")
        + oneLine(application.name());
  }

  /** Queries and streaming batches describe themselves in several lines. */
  private static String oneLine(String text) {
    return text == null ? "" : text.strip().replaceAll("\\s+", " ");
  }

  private static String size(long bytes) {
    return bytes <= 0 ? "-" : ByteSize.format(bytes);
  }

  private static String duration(long millis) {
    if (millis < 100_000) {
      return String.format(Locale.ROOT, "%.1f s", millis / 1e3);
    }
    return millis < 6_000_000
        ? String.format(Locale.ROOT, "%.1f min", millis / 6e4)
        : String.format(Locale.ROOT, "%.1f h", millis / 3.6e6);
  }
}
