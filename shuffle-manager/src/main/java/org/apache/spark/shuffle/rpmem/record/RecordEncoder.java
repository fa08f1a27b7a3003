package org.apache.spark.shuffle.rpmem.record;

/** Serializes one output's records into its {@link RecordBuffer}. */
public interface RecordEncoder extends AutoCloseable {
  void write(int partition, Object key, Object value);

  /** The heap memory of records that are not in the buffer yet. */
  default long heldBytes() {
    return 0;
  }

  /** Leaves every record so far in the buffer, in segments that can each be read alone. */
  default void endRun() {}

  @Override
  void close();
}
