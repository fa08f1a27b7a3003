package io.rpmem.client.store;

import io.rpmem.client.read.Fetch;
import io.rpmem.client.write.ObjectWriter;
import io.rpmem.format.GroupId;
import io.rpmem.store.protocol.StoreAddress;
import java.io.IOException;

/**
 * A store that keeps evictable objects where any of a tenant's processes finds them again, with no
 * address. Thread-safe.
 */
public interface CachingStore extends MeteredStore {
  /**
   * The one store that keeps a group. No call tries another, or waits for this one to come back, as
   * the caller has the source to turn to.
   */
  interface Group {
    StoreAddress address();

    /** In no order. */
    long[] numbers() throws IOException;

    Fetch fetch(long number, int startPartition, int endPartition) throws IOException;

    /** The label is what the store counts and deletes the object under. */
    ObjectWriter create(long number, byte[] label, int partitions) throws IOException;

    void delete(long number) throws IOException;
  }

  /** Every caller gets the same store, for as long as the same servers take writes. */
  Group cached(GroupId group) throws IOException;
}
