package io.rpmem.it.soak;

/** What is watched for growth, and how much of it is put down to noise. */
enum Measure {
  HEAP("heap after GC, MiB", 1 << 20, 8),
  RESIDENT("resident, MiB", 1 << 20, 48),
  /** A fabric connection has about ten, and outlasts a killed peer by two minutes. */
  FILES("open files", 1, 40),
  THREADS("threads", 1, 24),
  STORED("pool and overflow, bytes", 1, 0);

  final String title;
  final long unit;

  /** In the title's unit. */
  final long allowance;

  Measure(String title, long unit, long allowance) {
    this.title = title;
    this.unit = unit;
    this.allowance = allowance;
  }
}
