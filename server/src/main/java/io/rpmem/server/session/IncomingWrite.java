package io.rpmem.server.session;

import io.rpmem.jni.PosixFile;
import io.rpmem.server.fairness.FairShare;
import io.rpmem.server.tenant.Tenant;
import io.rpmem.store.catalog.SlabWriter;
import io.rpmem.store.catalog.TenantStore;
import io.rpmem.store.lifetime.IoWork;
import io.rpmem.store.lifetime.RefCount;
import io.rpmem.store.protocol.SendRange;
import io.rpmem.store.protocol.SendSource;
import io.rpmem.store.protocol.ServerReply;
import io.rpmem.store.protocol.ServerReply.Verdict;
import io.rpmem.store.protocol.WriteRequest;
import io.rpmem.transport.ReadStream;
import io.rpmem.transport.rpc.RpcConnection;
import java.io.IOException;
import java.net.ProtocolException;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.LongStream;

/**
 * One object on its way in. Its connection's RPC thread calls it, and its steps run on the
 * application's executor, one after the other. Each append waits for a grant of the link. After a
 * step has failed, nothing is left of the object and every later step fails.
 */
final class IncomingWrite {
  private static final int MAX_QUEUED_PULLS = 64;

  final CompletableFuture<Void> permit;
  private final WriteAdmission admission;
  private final Tenant tenant;
  private final SendSource source;
  private final Set<FairShare.Grant> grants = ConcurrentHashMap.newKeySet();
  private final AtomicInteger queuedPulls = new AtomicInteger();
  private final CompletableFuture<Void> over = new CompletableFuture<>();
  private final ReadStream stream;

  /** The write itself, and each pull into slabs: those must stay the tenant's until it ends. */
  private final RefCount users = new RefCount(this::release);

  private CompletableFuture<?> lastStep;
  private CompletableFuture<?> lastPull = CompletableFuture.completedFuture(null);
  private volatile IOException failedAppend;
  private volatile boolean ended;

  // Set by the first step.
  private volatile SlabWriter writer;
  private volatile PosixFile shared;

  /** The write begins when {@code permit} completes, and fails if that does. */
  IncomingWrite(
      WriteAdmission admission, Tenant tenant, SendSource source, CompletableFuture<Void> permit) {
    this.admission = admission;
    this.tenant = tenant;
    this.permit = permit;
    this.lastStep = permit;
    this.source = source;
    this.stream = admission.rings.openStream(source.peer());
  }

  /** Completes when the write holds nothing any more. */
  CompletableFuture<Void> over() {
    return over;
  }

  /** Whether more appends may be on their way, which get the same answer until an abort. */
  boolean failedMidway() {
    return failedAppend != null;
  }

  CompletableFuture<ServerReply> begin(WriteRequest.Begin request, SharedBuffer buffer) {
    TenantStore store = tenant.store;
    tenant.markActive();
    return step(
        () -> {
          if (permit.isCompletedExceptionally()) {
            throw new IOException(
                "A client may have %d writes open on a server, and none ended in time. Give an executor fewer cores, or raise spark.network.timeout."
                    .formatted(WriteAdmission.MAX_WRITES_PER_CONNECTION));
          }
          shared = admission.shares ? buffer.open(source) : null;
          writer = store.create(request.name());
          if (!writer.admit(request.mayOverflow())) {
            finish();
            return Verdict.FULL;
          }
          return (shared == null ? Verdict.PULLS : Verdict.COPIES);
        });
  }

  CompletableFuture<ServerReply> append(WriteRequest.Append request) throws ProtocolException {
    List<SendRange> ranges = request.ranges();
    // Among other tenants, a large grant would stand in the way of their small ones.
    int rangesPerPull = tenant.writes.isAlone() ? ranges.size() : 1;
    if (writer == null
        || ranges.stream().anyMatch(range -> range.offset() > source.bytes() - range.bytes())
        || queuedPulls.addAndGet(ranges.size() / rangesPerPull) > MAX_QUEUED_PULLS) {
      throw new ProtocolException("An append is early, outside its buffer or one too many");
    }
    tenant.markActive();
    CompletableFuture<ServerReply> last = null;
    for (int at = 0; at < ranges.size(); at += rangesPerPull) {
      last = queue(new Pull(source, ranges.subList(at, at + rangesPerPull)));
    }
    return last;
  }

  private CompletableFuture<ServerReply> queue(Pull pull) {
    FairShare.Grant grant = tenant.writes.ask(pull.bytes);
    grants.add(grant);
    if (ended) {
      grant.end();
    }
    boolean intoSlabs = shared == null && admission.pullsIntoSlabs && users.tryRetain();
    // The pull starts while earlier bytes are still being stored.
    lastPull =
        CompletableFuture.allOf(lastPull, grant.ready())
            .handleAsync(
                (result, failure) -> IoWork.inFuture(() -> start(pull, grant, intoSlabs)),
                intoSlabs ? tenant.executor : Runnable::run);
    CompletableFuture<Void> landed = lastPull.thenCompose(started -> pull.landed());
    lastStep = CompletableFuture.allOf(lastStep, landed);
    CompletableFuture<ServerReply> reply =
        step(() -> take(pull, grant, landed))
            .whenComplete(
                (done, failure) -> {
                  grants.remove(grant);
                  grant.end();
                  if (intoSlabs) {
                    pull.close();
                    users.release();
                  }
                });
    lastStep = reply;
    return reply;
  }

  private Void start(Pull pull, FairShare.Grant grant, boolean intoSlabs) throws IOException {
    grant.carry(pull.bytes);
    if (shared == null && !grant.isOver()) {
      if (intoSlabs && pull.reserve(writer)) {
        pull.startIntoSlabs(admission.rings);
      } else {
        pull.startIntoRing(stream);
      }
    }
    return null;
  }

  private ServerReply take(Pull pull, FairShare.Grant grant, CompletableFuture<Void> landed)
      throws IOException {
    queuedPulls.decrementAndGet();
    if (grant.isOver()) {
      throw new IOException("The write has been aborted");
    }
    try {
      RpcConnection.await(landed);
      if (shared == null) {
        pull.appendFrom(stream, writer);
      } else {
        pull.appendFrom(shared, writer);
      }
      return ServerReply.DONE;
    } catch (IOException e) {
      failedAppend = e;
      throw e;
    }
  }

  CompletableFuture<ServerReply> commit(WriteRequest.Commit request) {
    return step(
        () -> {
          writer.verify(request.checksum());
          writer.commit(
              request.bytes(), request.runs(), LongStream.of(request.holders()).boxed().toList());
          finish();
          return ServerReply.DONE;
        });
  }

  void abort() {
    // This ends a pull into the ring that a step is waiting for. One into slabs has to run out.
    admission.workers.execute(stream::close);
    permit.cancel(false);
    grants.forEach(FairShare.Grant::end);
    // It fails if the write has ended already, which is as good.
    var unused =
        step(
            () -> {
              finish();
              return ServerReply.DONE;
            });
  }

  private CompletableFuture<ServerReply> step(IoWork<ServerReply> work) {
    CompletableFuture<ServerReply> step =
        lastStep.handleAsync(
            (result, failure) -> IoWork.inFuture(() -> run(work)), tenant.executor);
    lastStep = step;
    return step;
  }

  private ServerReply run(IoWork<ServerReply> work) throws IOException {
    if (ended) {
      throw failedMidway() ? failedAppend : new IOException("The write has ended");
    }
    try {
      return work.run();
    } catch (IOException | RuntimeException e) {
      finish();
      throw e;
    }
  }

  private void finish() {
    ended = true;
    stream.close();
    grants.forEach(FairShare.Grant::end);
    users.release();
  }

  private void release() {
    if (writer != null) {
      writer.close();
    }
    over.complete(null);
  }
}
