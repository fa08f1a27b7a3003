package io.rpmem.hadoop.fs;

import static io.rpmem.hadoop.fs.FilePool.MIB;
import static io.rpmem.hadoop.fs.TestFiles.bytes;
import static io.rpmem.hadoop.fs.TestFiles.write;

import java.io.IOException;
import java.net.URI;
import java.util.List;
import java.util.SplittableRandom;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/**
 * The process that {@link FileKillTest} kills. It writes trees of three files, renames each into
 * place, and deletes some. It prints each step that has been acknowledged.
 */
final class KilledWriter {
  static final String NAME = "kills";
  static final List<String> FILES = List.of("a", "b/c", "b/d");

  private KilledWriter() {}

  static byte[] contentOf(String tree, String file) {
    long seed = (tree + file).hashCode();
    return bytes(seed, new SplittableRandom(seed).nextInt(file.equals("a") ? 5 * MIB / 2 : 50_000));
  }

  public static void main(String[] urlAndPrefix) throws Exception {
    FileSystem fs =
        FileSystem.get(URI.create("rpmem://" + NAME), FilePool.conf(urlAndPrefix[0], "timeout=2s"));
    for (int number = 0; ; number++) {
      String tree = urlAndPrefix[1] + "-" + number;
      try {
        for (String file : FILES) {
          write(fs, "/staging/" + tree + "/" + file, contentOf(tree, file));
          System.out.println("closed " + tree + " " + file);
        }
        if (!fs.rename(new Path("/staging", tree), new Path("/done", tree))) {
          System.out.println("wrong " + tree);
        }
        System.out.println("renamed " + tree);
        if (number % 8 != 0) {
          System.out.println("deleting " + tree);
          fs.delete(new Path("/done", tree), true);
          System.out.println("deleted " + tree);
        }
      } catch (IOException e) {
        System.err.println(e);
      }
    }
  }
}
