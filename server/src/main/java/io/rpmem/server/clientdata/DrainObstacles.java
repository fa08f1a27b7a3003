package io.rpmem.server.clientdata;

import static java.util.stream.Collectors.toSet;

import io.rpmem.format.Kind;
import io.rpmem.store.catalog.Copies;
import io.rpmem.store.catalog.TenantStore;
import io.rpmem.store.protocol.MemberList;
import io.rpmem.store.protocol.StoreAddress;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** Says what a namespace would lose with this server, however many copies a drain makes. */
public final class DrainObstacles {
  private DrainObstacles() {}

  /** Returns each cause with its remedy. {@code open} are the other servers that take writes. */
  public static List<String> of(TenantStore tenant, Set<StoreAddress> open) {
    List<String> causes = new ArrayList<>();
    int allocations = tenant.numbers(Kind.ALLOCATION.group(0)).length;
    if (allocations > 0) {
      causes.add(
          ("has allocations here that no other server has: %d. Copy each to a new allocation, and"
                  + " free it. The client's allocations() lists them.")
              .formatted(allocations));
    }
    int fileReplicas =
        tenant.copyCounts().keySet().stream()
            .filter(copies -> copies.kind() == Kind.FILE_BLOCK)
            .mapToInt(Copies::replicas)
            .max()
            .orElse(0);
    if (open.size() < fileReplicas) {
      causes.add(
          "keeps %d copies of some files, and %d of its servers would be left. Add a server."
              .formatted(fileReplicas, open.size()));
    }
    MemberList memberList = ClientDataStore.of(tenant).keys().memberList();
    Set<Long> members = memberList.ids(false);
    if (members.contains(memberList.id())) {
      // A store that has lost data is a member twice, and answers only as the newer one.
      Set<Long> storeIds =
          memberList.members().stream()
              .filter(member -> !member.forgotten())
              .map(DrainObstacles::storeIdOf)
              .collect(toSet());
      long staying = open.stream().filter(store -> storeIds.contains(store.storeId())).count();
      if (memberList.replicas() == 1) {
        causes.add(
            "has replicas = 1, so its keys need every one of its servers. Copy them to a namespace"
                + " with more replicas, and destroy() it.");
      } else if (members.size() - staying >= memberList.replicas()) {
        causes.add(
            ("needs this server for its keys, because others of its servers are away or draining:"
                    + " %d. Start them, or call forgetLostServers() if they are gone for good.")
                .formatted(members.size() - staying - 1));
      } else if (staying < memberList.replicas()) {
        causes.add(
            ("keeps %d copies of each key, and %d of its servers would be left. Add a server to"
                    + " its list, and read or write any key.")
                .formatted(memberList.replicas(), staying));
      }
    }
    return causes.stream()
        .map(cause -> "The namespace '%s' %s".formatted(tenant.application(), cause))
        .toList();
  }

  /** 0, which no store has, if a client has sent no address. */
  private static long storeIdOf(MemberList.Member member) {
    try {
      return StoreAddress.parse(member.address()).storeId();
    } catch (IOException malformed) {
      return 0;
    }
  }
}
