package io.rpmem.client.read;

/**
 * What one fetch has read, by path.
 *
 * @param overflowBytes the part of the others that lay on a store's disk
 */
public record FetchTotals(
    long inPlaceBytes,
    long mappedBytes,
    long fabricBytes,
    long fileSystemBytes,
    long overflowBytes,
    long failovers) {}
