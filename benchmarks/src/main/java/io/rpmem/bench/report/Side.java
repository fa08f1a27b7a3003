package io.rpmem.bench.report;

/** The shuffle manager that an application runs. */
public enum Side {
  STOCK("stock Spark"),
  OURS("RPMem Shuffle");

  private final String label;

  Side(String label) {
    this.label = label;
  }

  public String label() {
    return label;
  }
}
