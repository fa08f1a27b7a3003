package io.rpmem.bench.report;

/** Whether executors on one host may read each other's output without the network. */
public enum Placement {
  SAME_HOST,
  FABRIC;

  public String label() {
    return this == SAME_HOST ? "same host" : "fabric";
  }
}
