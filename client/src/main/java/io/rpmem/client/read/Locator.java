package io.rpmem.client.read;

import io.rpmem.jni.RawMemory;
import io.rpmem.store.protocol.Message;
import io.rpmem.store.protocol.Reply;
import io.rpmem.store.protocol.Reply.Page;
import io.rpmem.store.protocol.Reply.SharedFile;
import io.rpmem.store.protocol.Request.Locate;
import io.rpmem.transport.ReadStream;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.lang.invoke.VarHandle;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;

/**
 * Leases the pages of one part of a fetch from some position on, a few ahead of the reader, and
 * starts the reads of each as it arrives. Thread-safe: replies come on the RPC thread.
 */
final class Locator {
  private static final int PAGES_AHEAD = 3;

  /** A page, and the means to read it while its lease lasts. One thread at a time. */
  static final class Lease {
    final Page page;
    final boolean blocking;
    private final StoreLink link;
    private final ReadStream stream;
    private final long safeUntilNanos;
    private final List<MappedFile> files = new ArrayList<>();
    private int extent;
    private long extentOffset;

    /**
     * @param askedAtNanos the lease began later than this, so counting from here errs on the safe
     *     side
     * @param stream yields the page's bytes next, unless the page is mapped
     */
    private Lease(
        StoreLink link, Page page, boolean blocking, long askedAtNanos, ReadStream stream) {
      this.link = link;
      this.page = page;
      this.blocking = blocking;
      this.stream = stream;
      this.safeUntilNanos = askedAtNanos + page.safeNanos();
    }

    /** Makes the page readable. False if it has to be located again. */
    boolean prepare() {
      for (SharedFile file : page.files()) {
        MappedFile mapping = link.map(file);
        if (mapping == null) {
          return false;
        }
        files.add(mapping);
      }
      return isGood();
    }

    /** Whether the next byte can be read without waiting. */
    boolean hasArrived() {
      return page.isMapped() || stream.hasLanded();
    }

    /** Reads the next bytes. False if the lease may have lapsed, and then they are worthless. */
    boolean read(byte[] target, int offset, int length) throws IOException {
      if (page.isMapped()) {
        copyMapped(target, offset, length);
      } else {
        long waitedBefore = stream.waitNanos();
        try {
          stream.readFully(target, offset, length);
        } catch (IOException e) {
          // What failed while the reader was away for that long says nothing of the store now.
          long startedAtNanos = System.nanoTime() - (stream.waitNanos() - waitedBefore);
          if (startedAtNanos - safeUntilNanos > 0) {
            return false;
          }
          throw e;
        }
      }
      // The copy must be over before the lease is looked at.
      VarHandle.acquireFence();
      return isGood();
    }

    /** Call once. */
    void release() {
      files.forEach(file -> file.users.release());
      link.release(page);
    }

    private boolean isGood() {
      for (int i = 0; i < files.size(); i++) {
        if (!files.get(i).belongsToStore()) {
          return false;
        }
      }
      return link.connection.isOpen() && System.nanoTime() - safeUntilNanos < 0;
    }

    private void copyMapped(byte[] target, int offset, int length) {
      long[] extents = page.extents();
      for (int done = 0; done < length; ) {
        long start = files.get((int) extents[extent]).address + extents[extent + 1];
        int part = (int) Math.min(length - done, extents[extent + 2] - extentOffset);
        RawMemory.get(start + extentOffset, target, offset + done, part);
        done += part;
        extentOffset += part;
        if (extentOffset == extents[extent + 2]) {
          extent += Page.EXTENT_LONGS;
          extentOffset = 0;
        }
      }
    }
  }

  private final Fetch fetch;
  private final Fetch.Part part;
  private final Route route;

  /** It stays the same, because the pages share one stream, and so one of this side's cards. */
  private final int card;

  private final Deque<Lease> leases = new ArrayDeque<>(PAGES_AHEAD);

  /** The size of each object before {@link #sized}. Shared with the locator that follows this. */
  private final long[] objectBytes;

  private volatile int sized;
  private volatile ReadStream stream;
  private volatile long locateWaitNanos;

  // Where the next page starts.
  private int index;
  private long skipBytes;

  private boolean asking;

  /** The store had no room to stage ahead, so the next locate must be a blocking one. */
  private boolean declined;

  private boolean closed;
  private FetchException failure;

  private Locator(Fetch fetch, Fetch.Part part, Route route, long[] objectBytes) {
    this.fetch = fetch;
    this.part = part;
    this.route = route;
    this.card = fetch.context.nextCard.getAndIncrement();
    this.objectBytes = objectBytes;
  }

  /** Asks for the first page. A short range is read at once, and so need not risk a refusal. */
  static Locator start(Fetch fetch, Fetch.Part part, Route route) {
    Locator locator = new Locator(fetch, part, route, new long[part.numbers.length]);
    synchronized (locator) {
      locator.skipBytes = fetch.query.fromByte();
      locator.ask(fetch.query.toByte() - fetch.query.fromByte() <= Page.MAX_BLOCKING_BYTES);
    }
    return locator;
  }

  /** Closes this locator and returns one that starts at a position that has been located before. */
  Locator restartAt(int startIndex, long startBytes) {
    close();
    Locator next = new Locator(fetch, part, route, objectBytes);
    next.sized = sized;
    next.index = startIndex;
    next.skipBytes = startBytes;
    return next;
  }

  /** The object that the next page starts in. */
  synchronized int position() {
    return index;
  }

  /** Whether the start of the next page has arrived, or no page will come. */
  synchronized boolean isReady() {
    return leases.isEmpty()
        ? failure != null || index == objectBytes.length
        : leases.getFirst().hasArrived();
  }

  boolean hasSize(int object) {
    return object < sized;
  }

  long size(int object) {
    return objectBytes[object];
  }

  /** Where what the fetch wants of an object ends. */
  long end(int object) {
    return Math.min(objectBytes[object], fetch.query.toByte());
  }

  long waitNanos() {
    ReadStream reads = stream;
    return locateWaitNanos + (reads == null ? 0 : reads.waitNanos());
  }

  /**
   * Waits for the next page, which the caller must release. Returns null instead as soon as the
   * size of object {@code orSizeOf} is known, if that is not negative.
   */
  synchronized Lease next(int orSizeOf) throws IOException {
    while (true) {
      if (closed) {
        throw new IOException("The fetch has been closed");
      }
      Lease lease = leases.pollFirst();
      if (lease != null) {
        askAhead();
        return lease;
      }
      if (orSizeOf >= 0 && hasSize(orSizeOf)) {
        return null;
      }
      // A failure concerns what comes after the pages, and so is thrown only after them.
      if (failure != null) {
        throw failure;
      }
      if (asking) {
        awaitReply();
      } else {
        ask(true);
      }
    }
  }

  /** Any thread. May be called again. */
  void close() {
    synchronized (this) {
      closed = true;
      leases.forEach(Lease::release);
      leases.clear();
      notifyAll();
    }
    ReadStream reads = stream;
    if (reads != null) {
      reads.close();
    }
  }

  /** Has no timer of its own: a call always ends within the timeout. */
  @SuppressWarnings("WaitNotInLoop") // The caller loops.
  private void awaitReply() throws InterruptedIOException {
    long start = System.nanoTime();
    try {
      wait();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("Interrupted while waiting for a locate");
    } finally {
      long total = locateWaitNanos + System.nanoTime() - start;
      locateWaitNanos = total;
    }
  }

  private void askAhead() {
    boolean canAsk = !asking && !declined && failure == null;
    if (canAsk && index < objectBytes.length && leases.size() < PAGES_AHEAD) {
      ask(false);
    }
  }

  private void ask(boolean blocking) {
    StoreLink link;
    try {
      link = route.link();
    } catch (IOException e) {
      fail(e);
      return;
    }
    Fetch.Query query = fetch.query;
    int end = index + Math.min(part.numbers.length - index, Locate.MAX_OBJECTS);
    Locate request =
        new Locate(
            link.store.storeId(),
            link.bootId(),
            query.group(),
            query.startPartition(),
            query.endPartition(),
            skipBytes,
            blocking,
            Arrays.copyOfRange(part.numbers, index, end),
            link.merging,
            query.toByte() - skipBytes,
            card);
    asking = true;
    fetch.context.locates.increment();
    long askedAtNanos = System.nanoTime();
    var unused =
        link.connection
            .call(request.encode())
            .whenComplete((reply, thrown) -> onReply(link, blocking, askedAtNanos, reply, thrown));
  }

  private synchronized void onReply(
      StoreLink link, boolean blocking, long askedAtNanos, byte[] message, Throwable thrown) {
    asking = false;
    notifyAll();
    if (thrown != null) {
      fail(thrown);
      return;
    }
    try {
      Reply reply = Message.decode(message, Reply.class);
      if (reply instanceof Reply.Unavailable missing) {
        failure = part.unavailable(index, missing.number(), missing.reason());
      } else if (closed) {
        link.release((Page) reply);
      } else {
        accept(link, (Page) reply, blocking, askedAtNanos);
        askAhead();
      }
    } catch (IOException | RuntimeException e) {
      fail(e);
    }
  }

  private void accept(StoreLink link, Page page, boolean blocking, long askedAtNanos)
      throws IOException {
    boolean moved = advance(page);
    if (blocking && !moved) {
      throw new IOException("the store sent an empty page");
    }
    declined = !moved;
    long[] extents = page.extents();
    if (extents.length == 0) {
      return;
    }
    if (!page.isMapped()) {
      if (stream == null) {
        stream = fetch.context.rings.openStream(page.peer());
      }
      for (int at = 0; at < extents.length; at += Page.EXTENT_LONGS) {
        stream.add(page.peer(), extents[at], extents[at + 1], extents[at + 2]);
      }
      stream.flush();
    }
    leases.addLast(new Lease(link, page, blocking, askedAtNanos, stream));
  }

  /** Notes the page's sizes and moves past its bytes. False if it holds nothing. */
  private boolean advance(Page page) throws IOException {
    long[] sizes = page.objectBytes();
    long bytes = page.bytes();
    int first = index;
    int last = first + sizes.length;
    int known = sized;
    for (int i = first; i < last; i++) {
      if (i < known && objectBytes[i] != sizes[i - first]) {
        throw new IOException(
            fetch.query.group().object(part.numbers[i]) + " changed while it was read");
      }
      objectBytes[i] = sizes[i - first];
    }
    sized = Math.max(known, last);
    skipBytes += bytes;
    while (index < last && skipBytes >= end(index)) {
      skipBytes -= end(index++);
    }
    // A page with no bytes may be a refusal inside an object, or answer a range past its end.
    if (bytes > Page.MAX_BYTES || (bytes > 0 && index == last && skipBytes > 0)) {
      throw new IOException("the store sent more than was asked for");
    }
    return bytes > 0 || index > first;
  }

  private void fail(Throwable cause) {
    failure = part.failure(Math.min(index, objectBytes.length - 1), cause.getMessage(), cause);
  }
}
