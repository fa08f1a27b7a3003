package io.rpmem.server.clientdata;

import io.rpmem.format.Kind;
import io.rpmem.store.catalog.TenantExtension;
import io.rpmem.store.catalog.TenantStore;
import io.rpmem.store.codec.FieldDecoder;
import io.rpmem.store.pool.ServerPool;
import java.io.IOException;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gives every tenant of a server keys and allocations, if {@code --client-data} allows.
 * Thread-safe.
 */
public final class ClientDataService implements TenantExtension.Provider {
  private static final Logger LOG = LoggerFactory.getLogger(ClientDataService.class);

  private final ClientData policy;
  private final ServerPool pool;
  private final List<Path> overflowDirs;
  private final Set<Kind> accepted = EnumSet.noneOf(Kind.class);

  public ClientDataService(ClientData policy, ServerPool pool, List<Path> overflowDirs) {
    this.policy = policy;
    this.pool = pool;
    this.overflowDirs = overflowDirs;
  }

  @Override
  public TenantExtension extend(TenantStore tenant) {
    return new ClientDataStore(this, tenant);
  }

  @Override
  public Optional<TenantExtension.FoundRecord> decode(byte type, FieldDecoder fields)
      throws IOException {
    return KeyIndex.decode(type, fields);
  }

  /** Decides at the first write, because the directories exist only once the storage is open. */
  synchronized void requireAccepted(Kind kind) throws IOException {
    if (!accepted.contains(kind)) {
      Optional<Path> temporaryPlace = ClientData.temporaryPlace(pool, overflowDirs);
      policy.check(kind, temporaryPlace);
      accepted.add(kind);
      temporaryPlace.ifPresent(
          place ->
              LOG.warn(
                  "{} last only until a reboot or a clean-up empties {}. To refuse them, give"
                      + " --client-data=auto.",
                  kind == Kind.FILE_BLOCK ? "Files" : "Values and allocations",
                  place));
    }
  }
}
