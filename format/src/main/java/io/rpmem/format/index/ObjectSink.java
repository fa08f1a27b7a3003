package io.rpmem.format.index;

import java.io.IOException;

/** Where the bytes of one object go: into this process's store, or to servers. One thread. */
public interface ObjectSink {
  /** How many bytes have been written. */
  long position();

  /** Says how much is likely to follow. */
  default void expect(long moreBytes) {}

  void write(byte[] source, int offset, int length) throws IOException;

  /** Hands on what lies in a buffer that other writers share. */
  default void flush() {}

  /** Like {@link #flush}, and waits until the bytes have arrived. They are not durable yet. */
  default void awaitArrival() throws IOException {}

  /** Takes the index of the run that has just been written. */
  default void writeIndex(byte[] index) throws IOException {
    expect(index.length);
    write(index, 0, index.length);
  }

  /** Says that a run has ended, and that nothing may follow for a long time. */
  default void pause() throws IOException {
    flush();
  }

  /** Shows the object to readers, all at once. */
  void commit(RunTable runs) throws IOException;

  /** How many of its destinations have failed and been left out. */
  default long failovers() {
    return 0;
  }

  /** Frees what was not committed. Call once. */
  void close();
}
