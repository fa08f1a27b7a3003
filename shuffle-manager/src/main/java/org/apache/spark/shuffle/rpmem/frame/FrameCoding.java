package org.apache.spark.shuffle.rpmem.frame;

import io.rpmem.store.format.Frame;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import org.apache.spark.SparkConf;
import org.apache.spark.io.CompressionCodec;
import org.apache.spark.io.CompressionCodec$;
import org.apache.spark.io.LZ4CompressionCodec;
import org.apache.spark.serializer.SerializerManager;

/** The compression and encryption that an application's frames get. Any thread may call it. */
public final class FrameCoding {
  private final Compressor compressor;
  private final SerializerManager encryption;

  /** Takes the codec from {@code spark.io.compression.codec}, and the cipher and key from Spark. */
  public FrameCoding(SparkConf conf, SerializerManager encryption, boolean compress) {
    this.encryption = encryption;
    if (compress) {
      CompressionCodec codec = CompressionCodec$.MODULE$.createCodec(conf);
      compressor =
          codec.getClass() == LZ4CompressionCodec.class
              ? new Lz4Compressor()
              : new StreamCompressor(codec);
    } else {
      compressor = null;
    }
  }

  /** Null when compression is off. */
  Compressor compressor() {
    return compressor;
  }

  public boolean isLz4() {
    return compressor instanceof Lz4Compressor;
  }

  public boolean encrypts() {
    return encryption.encryptionEnabled();
  }

  /** Returns a new frame: room for a header, then the encrypted payload. */
  byte[] encrypt(byte[] frame, int payloadBytes) throws IOException {
    var sealed = new ByteArrayOutputStream(payloadBytes + Frame.MAX_OVERHEAD_BYTES);
    sealed.write(frame, 0, Frame.PAYLOAD_OFFSET);
    try (OutputStream stream = encryption.wrapForEncryption(sealed)) {
      stream.write(frame, Frame.PAYLOAD_OFFSET, payloadBytes);
    }
    return sealed.toByteArray();
  }

  byte[] decrypt(byte[] payload, int payloadBytes) throws IOException {
    var sealed = new ByteArrayInputStream(payload, 0, payloadBytes);
    try (InputStream stream = encryption.wrapForEncryption(sealed)) {
      return stream.readAllBytes();
    }
  }
}
