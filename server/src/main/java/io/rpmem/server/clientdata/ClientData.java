package io.rpmem.server.clientdata;

import io.rpmem.format.Kind;
import io.rpmem.store.pool.ServerPool;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Whether a server takes files, values and allocations, which nobody can recompute. */
public enum ClientData {
  /** Only if the pool and the overflow outlast a reboot. */
  AUTO,
  /** Like {@link #AUTO} for files, and like {@link #ACCEPT} for the rest. No flag names it. */
  TRIAL,
  ACCEPT,
  REFUSE;

  /** The first of a server's places that a reboot or a clean-up empties. They must exist. */
  static Optional<Path> temporaryPlace(ServerPool pool, List<Path> overflowDirs)
      throws IOException {
    List<Path> places = new ArrayList<>(pool.medium().isDax() ? List.of() : pool.paths());
    places.addAll(overflowDirs);
    for (Path place : places) {
      if (isTemporary(place.toRealPath())) {
        return Optional.of(place);
      }
    }
    return Optional.empty();
  }

  void check(Kind kind, Optional<Path> temporaryPlace) throws IOException {
    boolean isFile = kind == Kind.FILE_BLOCK;
    String data = isFile ? "takes no files" : "takes no values or allocations";
    if (this == REFUSE) {
      throw new IOException(
          "The server runs with --client-data=refuse, so it %s. Give it volumes that outlast it, and --client-data=auto."
              .formatted(data));
    } else if ((this == AUTO || (this == TRIAL && isFile)) && temporaryPlace.isPresent()) {
      throw new IOException(
          ("The server %s, because a reboot or a clean-up would empty"
                  + " %s. Put its --pool-dir and --overflow-dir on PMem or a disk, outside /tmp and"
                  + " /var/tmp, or give it --client-data=accept if that loss does no harm.")
              .formatted(data, temporaryPlace.get()));
    }
  }

  private static boolean isTemporary(Path directory) throws IOException {
    return Stream.of("/tmp", "/var/tmp").anyMatch(directory::startsWith)
        || Set.of("tmpfs", "ramfs").contains(Files.getFileStore(directory).type());
  }
}
