package io.rpmem.client.store;

import io.rpmem.client.read.Fetch;
import io.rpmem.client.read.Source;
import io.rpmem.client.write.ObjectWriter;
import io.rpmem.format.GroupId;
import io.rpmem.format.ObjectId;
import io.rpmem.store.catalog.TenantStore;
import io.rpmem.store.protocol.ObjectName;
import io.rpmem.store.protocol.StoreAddress;
import java.io.IOException;
import java.util.List;

/** A group of evictable objects in this process's own store. */
record EmbeddedGroup(EmbeddedStore store, TenantStore tenant, StoreAddress address, GroupId group)
    implements CachingStore.Group {
  @Override
  public long[] numbers() {
    return tenant.numbers(group);
  }

  @Override
  public Fetch fetch(long number, int startPartition, int endPartition) throws IOException {
    var source = new Source(store.address(), new long[] {number});
    return store.fetch(group, startPartition, endPartition, List.of(source));
  }

  @Override
  public ObjectWriter create(long number, byte[] label, int partitions) throws IOException {
    ObjectId id = group.object(number);
    return new ObjectWriter(
        tenant.create(new ObjectName(id, 1, label)),
        id.salt(),
        partitions,
        () -> {},
        store::address);
  }

  @Override
  public void delete(long number) {
    tenant.delete(group.object(number));
  }
}
