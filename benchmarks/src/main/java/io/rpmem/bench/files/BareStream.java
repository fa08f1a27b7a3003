package io.rpmem.bench.files;

import io.rpmem.testkit.Await;
import io.rpmem.testkit.Child;
import io.rpmem.testkit.Network;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.List;

/** One TCP stream across a link, which shows what the link carries. */
public final class BareStream {
  private BareStream() {}

  /** Returns the bytes per second that a process at the far end can send here. */
  public static double rate(Network link, long bytes) throws IOException {
    try (var listener =
        ServerSocketChannel.open().bind(new InetSocketAddress(link.ownAddress(), 0))) {
      List<String> command = new ArrayList<>(link.on(0));
      command.addAll(
          Child.javaCommand(
              Child.CLASS_PATH,
              BareStream.class.getName(),
              link.ownAddress(),
              Integer.toString(listener.socket().getLocalPort())));
      Process sender = new ProcessBuilder(command).start();
      listener.socket().setSoTimeout((int) Await.DEADLINE.toMillis());
      try (SocketChannel in = listener.socket().accept().getChannel()) {
        // The start is left out, in which the stream gathers speed.
        receive(in, bytes / 16);
        long start = System.nanoTime();
        return receive(in, bytes) * 1e9 / (System.nanoTime() - start);
      } finally {
        sender.destroyForcibly();
      }
    }
  }

  private static long receive(SocketChannel in, long leastBytes) throws IOException {
    ByteBuffer buffer = ByteBuffer.allocateDirect(LargeFile.PIECE_BYTES);
    long bytes = 0;
    while (bytes < leastBytes) {
      if (in.read(buffer.clear()) < 0) {
        throw new EOFException("The sender has ended");
      }
      bytes += buffer.position();
    }
    return bytes;
  }

  /** Sends until it is killed. */
  public static void main(String[] hostAndPort) throws IOException {
    ByteBuffer zeros = ByteBuffer.allocateDirect(LargeFile.PIECE_BYTES);
    try (var out =
        SocketChannel.open(
            new InetSocketAddress(hostAndPort[0], Integer.parseInt(hostAndPort[1])))) {
      while (out.isOpen()) {
        out.write(zeros.clear());
      }
    }
  }
}
