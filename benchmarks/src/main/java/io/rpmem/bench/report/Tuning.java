package io.rpmem.bench.report;

/**
 * One of stock Spark's configurations.
 *
 * @param tmpfs whether shuffle files go to tmpfs. It means nothing to our side, which has none.
 */
public record Tuning(boolean tmpfs, boolean compress, boolean parallelGc) {
  /** This, with whatever differs between the other two changed in the same way. */
  public Tuning withChange(Tuning from, Tuning to) {
    return new Tuning(
        from.tmpfs == to.tmpfs ? tmpfs : to.tmpfs,
        from.compress == to.compress ? compress : to.compress,
        from.parallelGc == to.parallelGc ? parallelGc : to.parallelGc);
  }

  public String label() {
    return String.join(
        ", ",
        tmpfs ? "tmpfs" : "disk",
        compress ? "LZ4" : "uncompressed",
        parallelGc ? "parallel GC" : "G1");
  }
}
