package io.rpmem.server.tenant;

import io.rpmem.format.ObjectId;
import io.rpmem.store.catalog.CatalogEntry;
import io.rpmem.store.catalog.TenantStore;
import io.rpmem.store.protocol.Message;
import io.rpmem.store.protocol.ObjectRequest;
import io.rpmem.store.protocol.ServerReply;
import java.util.BitSet;
import java.util.stream.LongStream;

/** Answers the requests that look up, verify or delete a tenant's objects. */
public final class CatalogRequests {
  private CatalogRequests() {}

  public static void register(RequestRouter router) {
    router.onQuery(ObjectRequest.Holds.class, CatalogRequests::held);
    router.onQuery(ObjectRequest.ListGroup.class, CatalogRequests::list);
    router.onCommand(ObjectRequest.Check.class, (store, request) -> store.check(request.id()));
    router.onCommand(ObjectRequest.Delete.class, (store, request) -> store.delete(request.id()));
    router.onCommand(
        ObjectRequest.DeleteCached.class, (store, request) -> store.deleteCached(request.path()));
    router.on(
        ObjectRequest.DeleteGroups.class,
        (tenant, connectionId, request) -> {
          // The ages count from the request's arrival, however long it then waits for a thread.
          long nowMillis = System.currentTimeMillis();
          return tenant.executor.submit(() -> deleteGroups(tenant.store, request, nowMillis));
        });
  }

  private static ServerReply deleteGroups(
      TenantStore store, ObjectRequest.DeleteGroups request, long nowMillis) {
    for (ObjectRequest.Deletion deletion : request.deletions()) {
      store.deleteGroup(deletion.group(), nowMillis - deletion.ageMillis());
    }
    return ServerReply.DONE;
  }

  private static ServerReply held(TenantStore store, ObjectRequest.Holds request) {
    BitSet held = new BitSet();
    for (int i = 0; i < request.ids().size(); i++) {
      held.set(i, holds(store, request.ids().get(i)));
    }
    return new ServerReply.Held(held);
  }

  private static ServerReply list(TenantStore store, ObjectRequest.ListGroup request) {
    return new ServerReply.Listed(
        LongStream.of(store.numbers(request.group()))
            .filter(number -> number >= request.fromNumber())
            .filter(number -> holds(store, request.group().object(number)))
            .sorted()
            .limit(Message.MAX_IDS)
            .toArray());
  }

  private static boolean holds(TenantStore store, ObjectId id) {
    CatalogEntry entry = store.find(id);
    return entry != null && !entry.isDamaged();
  }
}
