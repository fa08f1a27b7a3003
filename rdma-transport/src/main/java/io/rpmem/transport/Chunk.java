package io.rpmem.transport;

import java.io.IOException;

/** The part of a stream that fills one slot, with one transfer. Guarded by the ring's lock. */
final class Chunk {
  final Peer peer;
  final Extents extents = new Extents();
  int slot;
  boolean inFlight;
  boolean abandoned;
  IOException failure;

  Chunk(Peer peer) {
    this.peer = peer;
  }
}
