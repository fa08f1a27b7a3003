package io.rpmem.transport;

/**
 * What errors call the settings. The transport runs in Spark, in the {@code rpmem} command and in
 * the Java client, and each of those has its own names.
 *
 * @param portsNeeded a clause that says how wide the range of ports must be
 * @param pinLess a sentence that says how to pin less memory, or "" if there is no way
 */
public record SettingNames(
    String provider,
    String interfaces,
    String ports,
    String portsNeeded,
    String timeout,
    String pinLess) {
  public static final SettingNames SPARK =
      new SettingNames(
          "spark.shuffle.rpmem.provider",
          "spark.shuffle.rpmem.interface",
          "spark.shuffle.rpmem.ports",
          "each executor on a host needs two",
          "spark.network.timeout",
          "Or lower spark.shuffle.rpmem.pool.size and spark.shuffle.rpmem.readBuffer.");

  public SettingNames withTimeout(String name) {
    return new SettingNames(provider, interfaces, ports, portsNeeded, name, pinLess);
  }
}
