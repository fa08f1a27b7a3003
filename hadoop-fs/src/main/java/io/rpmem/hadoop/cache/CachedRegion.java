package io.rpmem.hadoop.cache;

import static io.rpmem.hadoop.cache.PageCache.PAGE_BYTES;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.rpmem.client.read.Fetch;
import io.rpmem.client.read.FetchException;
import io.rpmem.client.store.CachingStore;
import io.rpmem.client.write.ObjectWriter;
import io.rpmem.format.GroupId;
import io.rpmem.format.Kind;
import io.rpmem.format.frame.DamagedOutputException;
import io.rpmem.format.frame.FrameReader;
import io.rpmem.format.frame.FrameWriter;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.Comparator;
import java.util.NavigableSet;
import java.util.TreeSet;

/**
 * What the cache has of 128 MiB of one version of a file. Every failure is a miss. One thread.
 *
 * <p>A region is a group, so one store has all of it, and one request lists it. An extent is an
 * object: up to 32 pages that were read together, and that lie in the same 2 MiB of the file. A
 * page is a partition of one frame. Numbers are big-endian.
 *
 * <pre>
 * digest:          the SHA-256 of the path, the version and the region's number
 * group:           the first eight bytes of the digest
 * extent's number: its first page in the region * 64 + its count of pages
 * frame's content: | digest | page in the region: i32 | the file's bytes |
 * </pre>
 */
final class CachedRegion {
  static final int PAGES = 2048;
  static final int EXTENT_PAGES = 32;

  private static final int COUNT_RADIX = 64;
  private static final int DIGEST_BYTES = 32;
  private static final int HEADER_BYTES = DIGEST_BYTES + Integer.BYTES;

  /** Is given bytes of the file, which are valid during the call. */
  interface Receiver {
    void take(long position, byte[] bytes, int offset, int length);
  }

  private final CachedScan scan;
  private final long firstPage;
  private final byte[] header;
  private final GroupId groupId;
  private final NavigableSet<Long> extents = new TreeSet<>();

  /** Null once the store has failed. */
  private CachingStore.Group group;

  private boolean hasRoom = true;

  CachedRegion(CachedScan scan, String path, FileVersion version, long number) throws IOException {
    this.scan = scan;
    firstPage = number * PAGES;
    header = Arrays.copyOf(sha256(path + "\0" + version.tag() + "\0" + number), HEADER_BYTES);
    groupId = Kind.CACHED.group(ByteBuffer.wrap(header).getLong());
    try {
      CachingStore.Group found = scan.cache.store.run().cached(groupId);
      Arrays.stream(found.numbers()).forEach(extents::add);
      group = found;
    } catch (IOException e) {
      scan.cache.onFailure(e);
    }
  }

  /** Hands over the pages of one extent from {@code first} on, and returns how many. */
  int read(long first, long end, Receiver receiver) throws IOException {
    int page = (int) (first - firstPage);
    long extent =
        extents.subSet(number(page - page % EXTENT_PAGES, 0), number(page + 1, 0)).stream()
            .max(Comparator.comparingInt(CachedRegion::endOf))
            .orElse(0L);
    int start = (int) (extent / COUNT_RADIX);
    int stop = (int) Math.min(endOf(extent), end - firstPage);
    if (stop <= page || group == null) {
      return 0;
    }
    int next = page;
    try (Fetch fetch = group.fetch(extent, page - start, stop - start)) {
      var frames = new FrameReader(fetch, scan.cache.coding, page - start, stop - start);
      for (; next < stop; next++) {
        if (!frames.next()
            || frames.contentBytes() <= HEADER_BYTES
            || !Arrays.equals(frames.content(), 0, HEADER_BYTES, header(next), 0, HEADER_BYTES)) {
          throw frames.damaged("it holds other pages than its id says");
        }
        int bytes = frames.contentBytes() - HEADER_BYTES;
        receiver.take((firstPage + next) * PAGE_BYTES, frames.content(), HEADER_BYTES, bytes);
        scan.countStored(group.address(), bytes);
      }
    } catch (IOException e) {
      drop(extent, e);
    }
    return next - page;
  }

  /** Stores pages from {@code first} on, which must all belong in one extent. */
  void write(long first, byte[] bytes, int offset, int length) throws IOException {
    if (group == null || !hasRoom) {
      return;
    }
    int page = (int) (first - firstPage);
    int pages = (length + PAGE_BYTES - 1) / PAGE_BYTES;
    long extent = number(page, pages);
    try (ObjectWriter object = group.create(extent, scan.label, pages)) {
      var frames =
          new FrameWriter(object, scan.cache.coding, groupId.object(extent), false, () -> false);
      frames.beginRun(length + pages * HEADER_BYTES, pages);
      for (int i = 0; i < pages; i++) {
        frames.beginSegment(i);
        frames.append(header(page + i), 0, HEADER_BYTES);
        frames.append(
            bytes, offset + i * PAGE_BYTES, Math.min(PAGE_BYTES, length - i * PAGE_BYTES));
        frames.endSegment();
      }
      frames.endRun();
      object.commit();
      extents.add(extent);
      scan.countStored(group.address(), length);
      if (scan.warms) {
        // In a full cache, only what has been used twice displaces anything.
        try (Fetch secondUse = group.fetch(extent, 0, 0)) {
          secondUse.next();
        }
      }
    } catch (IOException e) {
      hasRoom = false;
      scan.cache.onFailure(e);
    }
  }

  /** A damaged extent has to go, or it would keep a sound one of its id out. */
  private void drop(long extent, IOException failure) throws IOException {
    extents.remove(extent);
    try {
      boolean evicted = failure instanceof FetchException missing && missing.isAnswer();
      if (!evicted && !(failure instanceof DamagedOutputException)) {
        throw failure;
      }
      group.delete(extent);
      if (!evicted) {
        scan.cache.onFailure(failure);
      }
    } catch (IOException e) {
      group = null;
      scan.cache.onFailure(e);
    }
  }

  private byte[] header(int page) {
    ByteBuffer.wrap(header).putInt(DIGEST_BYTES, page);
    return header;
  }

  private static long number(int page, int pages) {
    return (long) page * COUNT_RADIX + pages;
  }

  private static int endOf(long extent) {
    return (int) (extent / COUNT_RADIX + extent % COUNT_RADIX);
  }

  private static byte[] sha256(String text) {
    try {
      return MessageDigest.getInstance("SHA-256").digest(text.getBytes(UTF_8));
    } catch (NoSuchAlgorithmException e) {
      throw new AssertionError("Every JVM has SHA-256", e);
    }
  }
}
