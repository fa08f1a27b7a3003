package io.rpmem.store.daemon;

import io.rpmem.jni.PosixFile;
import io.rpmem.store.cluster.IoWork;
import io.rpmem.store.durable.DurableWriter;
import io.rpmem.store.durable.Space;
import io.rpmem.store.protocol.SendSource;
import io.rpmem.store.protocol.ServerReply.Verdict;
import io.rpmem.store.protocol.ServerRequest;
import io.rpmem.transport.ReadStream;
import java.io.IOException;
import java.net.ProtocolException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.LongStream;

/**
 * One map on its way in. The RPC thread calls it, and its steps run on workers, one after the
 * other. After a step has failed, nothing is left of the map and every later step fails.
 */
final class IncomingWrite {
  private static final int MAX_QUEUED_APPENDS = 64;
  private static final byte[] DONE = {};

  private final Intake intake;
  private final SendSource source;
  private final AtomicInteger queuedAppends = new AtomicInteger();
  private final CompletableFuture<Void> over = new CompletableFuture<>();
  private final ReadStream stream;
  private CompletableFuture<?> lastStep = CompletableFuture.completedFuture(null);

  // Set by the first step.
  private volatile DurableWriter writer;
  private volatile PosixFile shared;

  IncomingWrite(Intake intake, SendSource source) {
    this.intake = intake;
    this.source = source;
    this.stream = intake.ring.openStream();
  }

  /** Completes when the write holds nothing any more. */
  CompletableFuture<Void> over() {
    return over;
  }

  CompletableFuture<byte[]> begin(Space space, ServerRequest.Begin request, SharedBuffer buffer) {
    return step(
        () -> {
          shared = intake.shares ? buffer.open(source) : null;
          writer = space.openMap(request.map());
          if (!request.mayOverflow() && !space.heap().hasRoom()) {
            finish();
            return Verdict.FULL.encode();
          }
          return (shared == null ? Verdict.PULLS : Verdict.COPIES).encode();
        });
  }

  CompletableFuture<byte[]> append(ServerRequest.Append request) throws ProtocolException {
    if (writer == null
        || request.sourceOffset() > source.bytes() - request.bytes()
        || queuedAppends.incrementAndGet() > MAX_QUEUED_APPENDS) {
      throw new ProtocolException("An append is early, outside its buffer or one too many");
    }
    if (shared == null) {
      // The pull starts now, while earlier bytes are still being stored.
      stream.add(
          source.peer(),
          source.key(),
          source.remoteAddress() + request.sourceOffset(),
          request.bytes());
      stream.flush();
    }
    return step(
        () -> {
          queuedAppends.decrementAndGet();
          writer.append(
              shared == null ? stream::readFully : new SharedBytes(request.sourceOffset()),
              request.bytes());
          return DONE;
        });
  }

  CompletableFuture<byte[]> commit(ServerRequest.Commit request) {
    return step(
        () -> {
          writer.commit(
              request.bytes(), request.runs(), LongStream.of(request.holders()).boxed().toList());
          finish();
          return DONE;
        });
  }

  void abort() {
    // This ends a pull that a step is waiting for.
    intake.workers.execute(stream::close);
    var unused =
        step(
            () -> {
              finish();
              return DONE;
            });
  }

  private CompletableFuture<byte[]> step(IoWork<byte[]> work) {
    CompletableFuture<byte[]> step =
        lastStep.handleAsync((result, failure) -> IoWork.inFuture(() -> run(work)), intake.workers);
    lastStep = step;
    return step;
  }

  private byte[] run(IoWork<byte[]> work) throws IOException {
    if (over.isDone()) {
      throw new IOException("The write has ended");
    }
    try {
      return work.run();
    } catch (IOException | RuntimeException e) {
      finish();
      throw e;
    }
  }

  private void finish() {
    stream.close();
    if (writer != null) {
      writer.close();
    }
    over.complete(null);
  }

  private final class SharedBytes implements DurableWriter.Bytes {
    private long position;

    SharedBytes(long position) {
      this.position = position;
    }

    @Override
    public void copyTo(long address, long bytes) throws IOException {
      shared.read(position, address, bytes);
      position += bytes;
    }
  }
}
