package org.apache.spark.shuffle.rpmem.metrics;

/** What is counted for a shuffle. The keys are in event logs and metric names, and never change. */
public enum Metric {
  MAPS("maps"),
  WRITTEN_BYTES("writtenBytes"),
  /** One for each task that read some of the shuffle. */
  READS("reads"),
  WAIT_MICROS("waitMicros"),
  IN_PLACE_BYTES("inPlaceBytes"),
  MAPPED_BYTES("mappedBytes"),
  FABRIC_BYTES("fabricBytes"),
  /** The part of the three above that came from a store's disk. */
  OVERFLOW_READ_BYTES("overflowReadBytes"),
  FILE_SYSTEM_BYTES("fileSystemBytes"),
  SPILLS("spills"),
  SPILLED_BYTES("spilledBytes"),
  FAILOVERS("failovers");

  private final String key;

  Metric(String key) {
    this.key = key;
  }

  public String key() {
    return key;
  }
}
