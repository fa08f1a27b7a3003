package io.rpmem.hadoop.cache;

import static io.rpmem.hadoop.cache.PageCache.PAGE_BYTES;

import io.rpmem.hadoop.cache.SourceFile.Span;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.fs.FileStatus;

/**
 * Reads one version of a file for one task: pages that the cache has from there, and the others
 * from the source, which it then adds. Thread-safe.
 *
 * <p>It keeps the last page that it read, and the file's last two. So a reader may take a byte at a
 * time, and one that comes back to those pages does not make them look reused.
 */
final class CachedFile {
  /** About the most in one request to the source, and in one call, whose bytes are on the heap. */
  private static final int MAX_SPAN_BYTES = 8 << 20;

  private static final int MAX_BATCH_BYTES = 32 << 20;
  private static final int EXTENT_BYTES = CachedRegion.EXTENT_PAGES * PAGE_BYTES;

  /** The buffer is to get the file's bytes from that position on, from index 0 to its limit. */
  record Target(long position, ByteBuffer buffer) {
    long end() {
      return position + buffer.limit();
    }

    void take(long from, byte[] bytes, int offset, int length) {
      long start = Math.max(from, position);
      long end = Math.min(from + length, end());
      if (start < end) {
        buffer.put(
            (int) (start - position), bytes, offset + (int) (start - from), (int) (end - start));
      }
    }
  }

  final FileStatus status;
  final long length;

  private final CachedScan scan;
  private final FileVersion version;
  private final Map<Long, CachedRegion> regions = new HashMap<>();
  private final byte[] window;
  private final long tailPage;
  private byte[] tail;
  private long windowStart;
  private long windowEnd;
  private boolean usesCache;
  private boolean hasHit;

  CachedFile(CachedScan scan, FileStatus status) throws IOException {
    this.scan = scan;
    this.status = status;
    version = FileVersion.of(status);
    length = version.length();
    usesCache = version.hasSettled();
    window = new byte[(int) Math.min(length, 2 * PAGE_BYTES)];
    // The last page may be short, and the footer is read next.
    tailPage = Math.max(0, (length - 1) / PAGE_BYTES - 1);
  }

  /** The position must lie in the file. */
  synchronized byte readByte(SourceFile source, long position) throws IOException {
    if (position < windowStart || position >= windowEnd) {
      read(source, List.of(new Target(position, ByteBuffer.allocate(1))), false);
    }
    return window[(int) (position - windowStart)];
  }

  /** The targets must lie in the file. */
  synchronized void read(SourceFile source, List<Target> wanted, boolean vectored)
      throws IOException {
    List<Target> targets = new ArrayList<>();
    for (Target target : wanted) {
      int held = 0;
      if (windowStart <= target.position && target.position < windowEnd) {
        target.take(windowStart, window, 0, (int) (windowEnd - windowStart));
        held = (int) (Math.min(windowEnd, target.end()) - target.position);
      }
      int left = target.buffer.limit() - held;
      if (left > 0) {
        targets.add(new Target(target.position + held, target.buffer.slice(held, left)));
      }
    }
    if (targets.isEmpty()) {
      return;
    }
    long lastPage = (targets.get(targets.size() - 1).end() - 1) / PAGE_BYTES;
    long end = Math.min((lastPage + 1) * PAGE_BYTES, length);
    long start = (end == length ? tailPage : lastPage) * PAGE_BYTES;
    targets.add(new Target(start, ByteBuffer.wrap(window, 0, (int) (end - start))));
    windowEnd = windowStart;
    fill(source, targets, vectored);
    windowStart = start;
    windowEnd = end;
    if (tail == null && end == length) {
      tail = Arrays.copyOf(window, (int) (end - start));
    }
  }

  private void fill(SourceFile source, List<Target> targets, boolean vectored) throws IOException {
    targets.sort(Comparator.comparingLong(Target::position));
    CachedRegion.Receiver all =
        (position, bytes, offset, count) ->
            targets.forEach(target -> target.take(position, bytes, offset, count));
    List<Span> misses = new ArrayList<>();
    long missedBytes = 0;
    long page = 0;
    for (int next = 0; next < targets.size(); ) {
      page = Math.max(page, targets.get(next).position / PAGE_BYTES);
      long endPage = page;
      while (next < targets.size() && targets.get(next).position / PAGE_BYTES <= endPage) {
        endPage = Math.max(endPage, (targets.get(next++).end() + PAGE_BYTES - 1) / PAGE_BYTES);
      }
      if (tail != null && endPage > tailPage) {
        all.take(tailPage * PAGE_BYTES, tail, 0, tail.length);
        endPage = tailPage;
      }
      while (page < endPage) {
        long position = page * PAGE_BYTES;
        int hits = usesCache ? region(page).read(page, endPage, all) : 0;
        page += Math.max(hits, 1);
        int bytes = (int) (Math.min(page * PAGE_BYTES, length) - position);
        if (hits > 0) {
          hasHit = true;
          scan.countHit(bytes);
          continue;
        }
        if (!extendLast(misses, position, bytes)) {
          if (missedBytes >= MAX_BATCH_BYTES) {
            load(source, misses, vectored, all);
            missedBytes = 0;
          }
          misses.add(new Span(position, bytes));
        }
        missedBytes += bytes;
      }
    }
    if (!misses.isEmpty()) {
      load(source, misses, vectored, all);
    }
  }

  /** Spans are cut only where extents are, so that the same read gives the same extents again. */
  private static boolean extendLast(List<Span> spans, long position, int bytes) {
    Span last = spans.isEmpty() ? null : spans.get(spans.size() - 1);
    if (last == null
        || last.position() + last.length() != position
        || (last.length() >= MAX_SPAN_BYTES && position % EXTENT_BYTES == 0)) {
      return false;
    }
    spans.set(spans.size() - 1, new Span(last.position(), last.length() + bytes));
    return true;
  }

  /** Empties the list. */
  private void load(
      SourceFile source, List<Span> spans, boolean vectored, CachedRegion.Receiver receiver)
      throws IOException {
    List<ByteBuffer> buffers = source.read(spans, vectored);
    if (usesCache && !source.isStill(version)) {
      if (hasHit) {
        throw new IOException(
            status.getPath() + " changed while it was read. Run the query again.");
      }
      usesCache = false;
    }
    for (int i = 0; i < spans.size(); i++) {
      Span span = spans.get(i);
      byte[] bytes = buffers.get(i).array();
      int offset = buffers.get(i).arrayOffset() + buffers.get(i).position();
      receiver.take(span.position(), bytes, offset, span.length());
      scan.countMiss(span.length());
      for (int done = 0, part; usesCache && done < span.length(); done += part) {
        long position = span.position() + done;
        part = (int) Math.min(span.length() - done, EXTENT_BYTES - position % EXTENT_BYTES);
        region(position / PAGE_BYTES).write(position / PAGE_BYTES, bytes, offset + done, part);
      }
    }
    spans.clear();
  }

  private CachedRegion region(long page) throws IOException {
    long number = page / CachedRegion.PAGES;
    CachedRegion region = regions.get(number);
    if (region == null) {
      region = new CachedRegion(scan, status.getPath().toString(), version, number);
      regions.put(number, region);
    }
    return region;
  }
}
