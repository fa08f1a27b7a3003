package io.rpmem.bench.report;

import io.rpmem.bench.driver.Sample;
import java.util.List;

/**
 * One job, validated and timed on both sides.
 *
 * @param target the ratio to reach, or 0
 * @param floorSeconds the job without its shuffle, or 0 if that was not measured
 */
public record Measurement(
    String title,
    String job,
    Placement placement,
    Tuning tuning,
    double target,
    List<Sample> stock,
    List<Sample> ours,
    double floorSeconds) {

  List<Sample> samples(Side side) {
    return side == Side.STOCK ? stock : ours;
  }

  Spread seconds(Side side) {
    return Spread.of(samples(side), Sample::wallSeconds);
  }
}
