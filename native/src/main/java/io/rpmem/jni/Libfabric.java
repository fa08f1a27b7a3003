package io.rpmem.jni;

import java.io.IOException;
import java.util.List;

/** What libfabric says about itself and this host. Thread-safe. */
public final class Libfabric {
  /**
   * One address of one device, on which a provider can do one-sided transfers.
   *
   * @param pinsMemory whether registering memory locks its pages
   */
  public record Offer(String provider, String device, String ip, boolean pinsMemory) {}

  private Libfabric() {}

  public static String version() throws IOException {
    NativeLibrary.load();
    return nativeVersion();
  }

  /** In libfabric's order of preference. */
  public static List<Offer> offers() throws IOException {
    NativeLibrary.load();
    return nativeOffers()
        .lines()
        .map(line -> line.split("\t", -1))
        .map(field -> new Offer(field[0], field[1], field[2], Boolean.parseBoolean(field[3])))
        .toList();
  }

  private static native String nativeVersion() throws NativeException;

  private static native String nativeOffers() throws NativeException;
}
