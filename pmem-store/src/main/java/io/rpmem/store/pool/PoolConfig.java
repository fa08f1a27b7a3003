package io.rpmem.store.pool;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/**
 * Where a pool goes.
 *
 * @param entries directories and DAX devices, or none for the default place
 * @param bytes the most that the pool grows to, or 0 for the default
 * @param promisedBytes memory that a pool of the default size leaves to others
 * @param transportBytes what buffers and connections may take, which a pool on tmpfs leaves free
 * @param threads how many files may be allocated at once
 * @param localDirs the default place where shared memory is scarce
 * @param numaNode the node that this process is bound to, or -1
 */
public record PoolConfig(
    List<String> entries,
    long bytes,
    long promisedBytes,
    long transportBytes,
    int threads,
    List<Path> localDirs,
    int numaNode,
    Duration timeout,
    String owner,
    long storeId,
    PoolSettings settings) {}
