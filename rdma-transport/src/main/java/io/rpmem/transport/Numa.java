package io.rpmem.transport;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.BitSet;

/** Which NUMA node a process or a device is on. A node that cannot be told is -1. */
public final class Numa {
  private Numa() {}

  /** The node that has every CPU on which this process may run. */
  public static int currentNode() {
    return ProcessStatus.field("Cpus_allowed_list")
        .map(cpus -> nodeHolding(cpus, Path.of("/sys/devices/system/node")))
        .orElse(-1);
  }

  static int nodeHolding(String cpuList, Path nodes) {
    try (DirectoryStream<Path> each = Files.newDirectoryStream(nodes, "node[0-9]*")) {
      for (Path node : each) {
        BitSet elsewhere = parse(cpuList);
        elsewhere.andNot(parse(Files.readString(node.resolve("cpulist"))));
        if (elsewhere.isEmpty()) {
          return Integer.parseInt(node.getFileName().toString().substring("node".length()));
        }
      }
      return -1;
    } catch (IOException kernelWithoutNuma) {
      return -1;
    }
  }

  static int nodeOf(Path sysfsDevice) {
    try {
      return Integer.parseInt(Files.readString(sysfsDevice.resolve("numa_node")).strip());
    } catch (IOException virtualDevice) {
      return -1;
    }
  }

  /** Parses the kernel's list format, such as {@code 0-3,8}. A node with no CPUs has none. */
  private static BitSet parse(String cpuList) {
    BitSet cpus = new BitSet();
    for (String range : cpuList.strip().split(",", -1)) {
      if (!range.isEmpty()) {
        String[] ends = range.split("-", -1);
        cpus.set(Integer.parseInt(ends[0]), Integer.parseInt(ends[ends.length - 1]) + 1);
      }
    }
    return cpus;
  }
}
