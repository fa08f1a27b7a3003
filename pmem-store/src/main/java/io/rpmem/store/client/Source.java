package io.rpmem.store.client;

/** Maps to fetch from the address that their commits returned. */
@SuppressWarnings("ArrayRecordComponent") // Boxed ids would cost an allocation for each map.
public record Source(String address, long[] mapIds) {}
