package org.apache.spark.shuffle.rpmem.record;

import com.esotericsoftware.kryo.Kryo;
import com.esotericsoftware.kryo.io.Input;
import com.esotericsoftware.kryo.io.Output;
import com.esotericsoftware.kryo.io.UnsafeInput;
import com.esotericsoftware.kryo.io.UnsafeOutput;
import org.apache.spark.serializer.KryoSerializerInstance;
import org.apache.spark.serializer.Serializer;

/**
 * Serializes single objects with the application's own Kryo. Spark builds a Kryo anew for each
 * task, which takes longer than a small task does, so none is asked for until an object needs it.
 */
final class KryoItems implements AutoCloseable {
  private static final int FIRST_BYTES = 4096;

  private final Serializer serializer;
  private final boolean unsafe;
  private KryoSerializerInstance lender;
  private Kryo kryo;
  private Output output;
  private Input input;

  KryoItems(Serializer serializer, boolean unsafe) {
    this.serializer = serializer;
    this.unsafe = unsafe;
  }

  /** The result is valid until the next call. */
  Output write(Object item) {
    borrow();
    output.clear();
    kryo.writeClassAndObject(output, item);
    return output;
  }

  Object read(byte[] bytes, int offset, int length) {
    borrow();
    input.setBuffer(bytes, offset, length);
    return kryo.readClassAndObject(input);
  }

  private void borrow() {
    if (kryo == null) {
      lender = (KryoSerializerInstance) serializer.newInstance();
      kryo = lender.borrowKryo();
      output = unsafe ? new UnsafeOutput(FIRST_BYTES, -1) : new Output(FIRST_BYTES, -1);
      input = unsafe ? new UnsafeInput() : new Input();
    }
  }

  @Override
  public void close() {
    if (kryo != null) {
      lender.releaseKryo(kryo);
      kryo = null;
      output = null;
      input = null;
    }
  }
}
