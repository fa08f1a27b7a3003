package io.rpmem.server.clientdata;

import io.rpmem.format.Kind;
import io.rpmem.store.catalog.CatalogEntry;
import io.rpmem.store.catalog.TenantExtension;
import io.rpmem.store.catalog.TenantStore;
import io.rpmem.store.journal.ApplicationRecord;
import io.rpmem.store.protocol.ObjectName;
import io.rpmem.store.protocol.ServerRequest.Attach;
import io.rpmem.store.protocol.ValueName;
import java.io.IOException;
import java.util.List;

/** Keeps one tenant's keys and allocations in step with its objects. Thread-safe. */
public final class ClientDataStore implements TenantExtension {
  private final ClientDataService service;
  private final TenantStore tenant;
  private final KeyIndex keys;
  private final AllocationTable allocations;

  ClientDataStore(ClientDataService service, TenantStore tenant) {
    this.service = service;
    this.tenant = tenant;
    this.keys = new KeyIndex(tenant);
    this.allocations = new AllocationTable(tenant);
  }

  /** For a tenant of a storage that was opened with a {@link ClientDataService}. */
  public static ClientDataStore of(TenantStore tenant) {
    return (ClientDataStore) tenant.extension();
  }

  public KeyIndex keys() {
    return keys;
  }

  AllocationTable allocations() {
    return allocations;
  }

  @Override
  public void admit(ObjectName name) throws IOException {
    if (name.kind() == Kind.FILE_BLOCK) {
      service.requireAccepted(Kind.FILE_BLOCK);
    } else if ((name.kind() == Kind.VALUE || name.kind() == Kind.ALLOCATION)
        && !mayExceedQuota(name)) {
      service.requireAccepted(Kind.VALUE);
    }
  }

  /**
   * A delete is how an application gets back under its quota, and a write to an allocation needs
   * its room only for a moment. An allocation cannot be read without its checksums.
   */
  @Override
  public boolean mayExceedQuota(ObjectName name) {
    ValueName value = ValueName.of(name);
    return name.kind() == Kind.PATCH
        || name.kind() == Kind.PAGE_CHECKSUMS
        || (value != null && value.deleted());
  }

  @Override
  public boolean replacesAnother(ObjectName name) {
    return keys.hasKeyOf(name);
  }

  @Override
  public void aroundCommit(ObjectName name, Commit commit) throws IOException {
    if (name.kind() == Kind.PATCH) {
      allocations.write(name, commit);
    } else {
      commit.run();
    }
  }

  @Override
  public boolean isSuperseded(ObjectName name) {
    return keys.isSuperseded(name);
  }

  @Override
  public List<CatalogEntry> listed(ObjectName name) {
    return keys.add(name);
  }

  @Override
  public void unlisted(ObjectName name) {
    keys.remove(name);
  }

  @Override
  public void mayHaveLost(Kind kind) throws IOException {
    if (kind == Kind.VALUE) {
      keys.renewId();
    }
  }

  @Override
  public void recovered() throws IOException {
    allocations.redo();
    ApplicationRecord stored = tenant.application();
    if (stored.leaseMillis() == Attach.FORMER_DEFAULT_LEASE_MILLIS
        && (!isEmpty() || tenant.numbers(Kind.ALLOCATION.group(0)).length > 0)) {
      tenant.update(
          new ApplicationRecord(
              stored.key(),
              stored.name(),
              stored.servers(),
              Attach.MAX_MILLIS,
              stored.timeoutMillis()));
    }
  }

  @Override
  public boolean isEmpty() {
    return keys.memberList().id() == 0;
  }

  @Override
  public void end() {
    keys.end();
  }
}
