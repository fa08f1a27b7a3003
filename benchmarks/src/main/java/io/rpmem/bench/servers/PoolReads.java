package io.rpmem.bench.servers;

import io.rpmem.store.client.Fetch;
import io.rpmem.store.client.MapWriter;
import io.rpmem.store.client.ServerClient;
import io.rpmem.store.client.Source;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.LongStream;
import java.util.zip.CRC32C;

/**
 * Reads a shuffle from a server across a shaped link, one partition after another, as a reducer
 * would.
 */
public final class PoolReads {
  private static final int MAPS = 16;
  private static final int PARTITIONS = 16;
  private static final int SEGMENT_BYTES = 4 << 20;
  private static final int FRAME_BYTES = 128 << 10;
  private static final long BYTES = (long) MAPS * PARTITIONS * SEGMENT_BYTES;

  private final ServerClient client;
  private final byte[] frame = new byte[FRAME_BYTES];
  private final long[] checksums = new long[PARTITIONS];
  private String address;

  private PoolReads(ServerClient client) {
    this.client = client;
  }

  public static LinkResult run(ShapedLink link, Path dist, Path scratch, int repeats)
      throws IOException {
    try (ServerProcess server =
            new ServerProcess(
                link.launcher(), dist, scratch, link.farHost(), BYTES * 5 / 4, "--insecure");
        ServerClient client =
            BareClients.open(BareClients.application("bench", server), link.nearHost())) {
      PoolReads reads = new PoolReads(client);
      reads.write();
      var unusedWarmUp = reads.bytesPerSecond();
      List<Double> rates = new ArrayList<>();
      for (int pass = 0; pass < repeats; pass++) {
        rates.add(reads.bytesPerSecond());
      }
      return new LinkResult(
          client.medium() + ", " + client.provider(), link.bitsPerSecond / 8.0, rates);
    }
  }

  private void write() throws IOException {
    SplittableRandom random = new SplittableRandom(1);
    for (int map = 0; map < MAPS; map++) {
      try (MapWriter writer = client.openMap(0, map, PARTITIONS)) {
        writer.beginRun(BYTES / MAPS);
        for (int partition = 0; partition < PARTITIONS; partition++) {
          for (int done = 0; done < SEGMENT_BYTES; done += FRAME_BYTES) {
            random.nextBytes(frame);
            checksums[partition] = withFrame(checksums[partition]);
            writer.write(frame, 0, FRAME_BYTES);
          }
          writer.endSegment(partition);
        }
        writer.endRun();
        address = writer.commit();
      }
    }
  }

  private double bytesPerSecond() throws IOException {
    List<Source> sources = List.of(new Source(address, LongStream.range(0, MAPS).toArray()));
    long start = System.nanoTime();
    for (int partition = 0; partition < PARTITIONS; partition++) {
      long checksum = 0;
      try (Fetch fetch = client.fetch(0, partition, partition + 1, sources)) {
        while (fetch.nextMap()) {
          for (long done = 0; done < fetch.mapBytes(); done += FRAME_BYTES) {
            fetch.readFully(frame, 0, FRAME_BYTES);
            checksum = withFrame(checksum);
          }
        }
      }
      if (checksum != checksums[partition]) {
        throw new IOException("Partition " + partition + " came back with wrong bytes");
      }
    }
    return BYTES * 1e9 / (System.nanoTime() - start);
  }

  private long withFrame(long checksum) {
    CRC32C crc = new CRC32C();
    crc.update(frame);
    return 31 * checksum + crc.getValue();
  }
}
