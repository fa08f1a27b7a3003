package io.rpmem.bench.harness;

import io.rpmem.bench.report.Placement;
import io.rpmem.bench.report.Results;
import io.rpmem.bench.report.Results.Trial;
import io.rpmem.bench.report.Side;
import io.rpmem.bench.report.Tuning;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * Finds stock Spark's fastest configuration for each workload. From the likely best, it changes
 * each of the three choices alone, and keeps the changes that help. It searches in the fabric
 * placement, where compression has most to gain.
 */
public record BaselineSearch(Cluster cluster, Results results) {
  /** A smaller gain is within the noise of one trial. */
  private static final double WORTHWHILE = 0.95;

  /** Runs the trials that the results lack. */
  public void complete(List<Workload> workloads) throws IOException {
    List<Workload> missing =
        workloads.stream().filter(workload -> trials(results, workload).isEmpty()).toList();
    if (missing.isEmpty()) {
      return;
    }
    Tuning start = cluster.likelyBest(Workloads.SORT_BYTES);
    List<Tuning> candidates = new ArrayList<>();
    candidates.add(start);
    candidates.add(new Tuning(start.tmpfs(), !start.compress(), start.parallelGc()));
    candidates.add(new Tuning(start.tmpfs(), start.compress(), !start.parallelGc()));
    if (start.tmpfs()) {
      candidates.add(new Tuning(false, start.compress(), start.parallelGc()));
    }
    List<Trial> trials = new ArrayList<>();
    for (Tuning tuning : candidates) {
      try (Application stock = cluster.start(Side.STOCK, Placement.FABRIC, tuning)) {
        for (Workload workload : missing) {
          stock.run(workload.trial(), "warm-up");
          double seconds = stock.run(workload.trial(), "trial").wallSeconds();
          trials.add(new Trial(workload.name(), tuning, seconds));
        }
      }
    }
    results.trials().addAll(trials);
  }

  public static Tuning best(Results results, Workload workload) {
    List<Trial> trials = trials(results, workload);
    Trial start = trials.get(0);
    Tuning best = start.tuning();
    for (Trial trial : trials) {
      if (trial.seconds() < WORTHWHILE * start.seconds()) {
        best = best.withChange(start.tuning(), trial.tuning());
      }
    }
    return best;
  }

  private static List<Trial> trials(Results results, Workload workload) {
    return results.trials().stream()
        .filter(trial -> trial.workload().equals(workload.name()))
        .toList();
  }
}
