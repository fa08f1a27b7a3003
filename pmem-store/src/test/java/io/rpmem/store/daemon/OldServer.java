package io.rpmem.store.daemon;

import io.rpmem.store.protocol.ServerReply;
import io.rpmem.store.protocol.ServerRequest;
import io.rpmem.store.protocol.ServerStatus;
import io.rpmem.transport.PortRange;
import io.rpmem.transport.rpc.RpcConfig;
import io.rpmem.transport.rpc.RpcHandler;
import io.rpmem.transport.rpc.RpcServer;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** Stands in for a server of protocol 1. It stores nothing. */
final class OldServer implements RpcHandler {
  static final long STORE_ID = 5;
  static final ServerStatus STATUS =
      new ServerStatus(
          STORE_ID,
          "tmpfs",
          "tcp",
          false,
          2,
          3,
          4,
          5,
          6,
          7,
          List.of(new ServerStatus.Use("app", 1, 2, 3)));

  static RpcServer start() throws IOException {
    RpcConfig config = new RpcConfig(Optional.empty(), Cluster.SERVER_TIMEOUT);
    return RpcServer.start(config, "127.0.0.1", PortRange.ANY, new OldServer());
  }

  @Override
  public CompletableFuture<byte[]> handle(long connectionId, byte[] message) throws IOException {
    return CompletableFuture.completedFuture(answer(ServerRequest.decode(message)));
  }

  private static byte[] answer(ServerRequest request) throws IOException {
    if (request instanceof ServerRequest.Hello) {
      return new ServerReply.Welcome(1, STORE_ID, "127.0.0.1", 1, "tmpfs").encode();
    } else if (request instanceof ServerRequest.Status) {
      return STATUS.encode();
    } else if (request instanceof ServerRequest.Ping || request instanceof ServerRequest.Attach) {
      return new ServerReply.Load(false, 1, 0, 0, 0).encode();
    }
    throw new IOException("Not expected: " + request);
  }

  @Override
  public void closed(long connectionId) {}
}
