package io.rpmem.store.client;

/** Maps to fetch from the store whose {@link StoreClient#address} is given. */
@SuppressWarnings("ArrayRecordComponent") // Boxed ids would cost an allocation for each map.
public record Source(String address, long[] mapIds) {}
