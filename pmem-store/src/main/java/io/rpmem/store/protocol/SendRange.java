package io.rpmem.store.protocol;

/** Bytes of a {@link SendSource}. */
public record SendRange(@Bounds(min = 0) long offset, @Bounds(min = 1, max = MAX_BYTES) int bytes) {
  public static final int MAX_BYTES = 1 << 20;
}
