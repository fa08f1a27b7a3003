package io.rpmem.cli.eventlog;

import com.github.luben.zstd.ZstdInputStreamNoFinalizer;
import com.ning.compress.lzf.LZFInputStream;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.zip.GZIPInputStream;
import net.jpountz.lz4.LZ4BlockInputStream;
import org.xerial.snappy.SnappyError;
import org.xerial.snappy.SnappyInputStream;

/** A file's bytes, unpacked by the codec that its name ends in. All damage is an IOException. */
final class Unpacked extends InputStream {
  private final InputStream file;
  private final String name;
  private InputStream unpacked;

  Unpacked(Path path) throws IOException {
    file = new BufferedInputStream(Files.newInputStream(path));
    name = path.getFileName().toString().replaceAll("(\\.inprogress|\\.compact)+$", "");
  }

  @Override
  public int read(byte[] target, int offset, int length) throws IOException {
    try {
      if (unpacked == null) {
        unpacked = open();
      }
      return unpacked.read(target, offset, length);
    } catch (RuntimeException | SnappyError damage) {
      throw new IOException(damage.toString(), damage);
    }
  }

  @Override
  public int read() throws IOException {
    byte[] one = new byte[1];
    return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
  }

  private InputStream open() throws IOException {
    return switch (name.substring(name.lastIndexOf('.') + 1)) {
      case "zstd", "zst" -> new ZstdInputStreamNoFinalizer(file);
      case "lz4" -> LZ4BlockInputStream.newBuilder().withStopOnEmptyBlock(false).build(file);
      case "lzf" -> new LZFInputStream(file);
      case "snappy" -> new SnappyInputStream(file);
      case "gz" -> new GZIPInputStream(file);
      default -> file;
    };
  }

  @Override
  public void close() throws IOException {
    (unpacked == null ? file : unpacked).close();
  }
}
