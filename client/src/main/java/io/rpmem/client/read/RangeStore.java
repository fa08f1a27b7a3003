package io.rpmem.client.read;

import io.rpmem.format.ObjectId;
import java.util.concurrent.CompletableFuture;

/**
 * A store that runs no code of ours, and can only be asked for ranges of bytes. Ranges are pairs of
 * a start and an end, in rising order. No call blocks. Thread-safe.
 */
public interface RangeStore {
  /** Finds the partitions' bytes in an object. */
  CompletableFuture<long[]> locate(ObjectId id, int startPartition, int endPartition);

  /** Copies the ranges to the start of the target, one after the other. */
  CompletableFuture<?> read(ObjectId id, long[] ranges, byte[] target);

  /** How much one fetch may hold before it is read. */
  int readAheadBytes();
}
