package io.rpmem.jni;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;

/** Loads the native library from the jar, once, and keeps the cause of a failure. Thread-safe. */
public final class NativeLibrary {
  /** Names the folder to unpack the library into, in place of {@code java.io.tmpdir}. */
  private static final String DIRECTORY_PROPERTY = "rpmem.native.dir";

  @SuppressWarnings("StaticAssignmentOfThrowable") // Never thrown itself: load() makes a new one.
  private static final IOException FAILURE = probe();

  private NativeLibrary() {}

  /** Call before any native method. Throws the same explanation each time if loading failed. */
  public static void load() throws IOException {
    if (FAILURE != null) {
      throw new IOException(FAILURE.getMessage(), FAILURE.getCause());
    }
  }

  /** The project's version and a digest of the native sources. */
  public static String buildId() throws IOException {
    try (InputStream in = NativeLibrary.class.getResourceAsStream("build-id")) {
      if (in == null) {
        throw new IOException(
            "The RPMem Shuffle jar is incomplete. Rebuild it with scripts/build.");
      }
      return new String(in.readAllBytes(), UTF_8);
    }
  }

  private static IOException probe() {
    try {
      unpackAndLoad();
      String expected = buildId();
      String found = nativeBuildId();
      if (!found.equals(expected)) {
        throw new IOException(
            ("The native library is of build %s, but the classes are of build %s. Keep one"
                    + " rpmem-shuffle jar on the class path, or rebuild it with scripts/build.")
                .formatted(found, expected));
      }
      return null;
    } catch (IOException e) {
      return e;
    }
  }

  private static void unpackAndLoad() throws IOException {
    String platform =
        System.getProperty("os.name").toLowerCase(Locale.ROOT)
            + "-"
            + System.getProperty("os.arch").replace("amd64", "x86_64");
    Path directory =
        Path.of(System.getProperty(DIRECTORY_PROPERTY, System.getProperty("java.io.tmpdir")))
            .toAbsolutePath();
    try (InputStream in = NativeLibrary.class.getResourceAsStream(platform + "/librpmemjni.so")) {
      if (in == null) {
        throw new IOException(
            ("This RPMem Shuffle jar has no native library for %s. It runs on Linux, on x86_64 and"
                    + " aarch64: run scripts/build on a host of the kind that will run it.")
                .formatted(platform));
      }
      Path file = unpack(in, directory);
      try {
        System.load(file.toString());
      } catch (UnsatisfiedLinkError e) {
        throw new IOException(explain(String.valueOf(e.getMessage()), directory), e);
      } finally {
        Files.deleteIfExists(file);
      }
    }
  }

  private static Path unpack(InputStream library, Path directory) throws IOException {
    Path file = null;
    try {
      file = Files.createTempFile(directory, "librpmemjni", ".so");
      try (OutputStream out = Files.newOutputStream(file)) {
        library.transferTo(out);
      }
      return file;
    } catch (IOException e) {
      if (file != null) {
        Files.deleteIfExists(file);
      }
      throw new IOException(
          "Cannot unpack the native library into %s (%s). %s"
              .formatted(directory, e, chooseAnotherDirectory()),
          e);
    }
  }

  /** Adds the fix to the dynamic linker's message. */
  static String explain(String linkerMessage, Path directory) {
    if (linkerMessage.contains("libpmem")) {
      return "libpmemobj is missing or too old. Install libpmemobj1 (Debian, Ubuntu) or libpmemobj"
          + " (RHEL) on every host. The linker said: "
          + linkerMessage;
    }
    if (linkerMessage.contains("failed to map segment")) {
      return "Cannot run the native library from %s, which seems to be mounted noexec. %s"
          .formatted(directory, chooseAnotherDirectory());
    }
    return "Cannot load the native library. Run scripts/build on the oldest Linux release that will"
        + " run it. The linker said: "
        + linkerMessage;
  }

  private static String chooseAnotherDirectory() {
    return "Add -D"
        + DIRECTORY_PROPERTY
        + "=DIR, a writable folder that allows execution, to spark.driver.extraJavaOptions and"
        + " spark.executor.extraJavaOptions.";
  }

  private static native String nativeBuildId();
}
