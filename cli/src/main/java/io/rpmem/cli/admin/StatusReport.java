package io.rpmem.cli.admin;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.util.DefaultIndenter;
import com.fasterxml.jackson.core.util.DefaultPrettyPrinter;
import com.fasterxml.jackson.core.util.Separators;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.rpmem.cli.options.ByteSize;
import io.rpmem.cli.text.TextTable;
import io.rpmem.client.members.HostPort;
import io.rpmem.store.protocol.CacheUse;
import io.rpmem.store.protocol.Limits;
import io.rpmem.store.protocol.ServerStatus;
import io.rpmem.store.protocol.ServerStatus.Use;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;

/** Lays out what servers said of themselves, for people or as JSON. */
final class StatusReport {
  /** Has either a status or an error. */
  record Row(HostPort server, ServerStatus status, String error) {
    boolean reached() {
      return status != null;
    }

    String state() {
      return !reached() ? "unreachable" : status.draining() ? "draining" : "up";
    }
  }

  private StatusReport() {}

  static String tables(List<Row> rows) {
    List<List<Object>> servers = new ArrayList<>();
    Map<String, List<Use>> uses = new TreeMap<>();
    servers.add(
        List.of(
            "SERVER",
            "STATE",
            "MEDIUM",
            "PROVIDER",
            "POOL",
            "USED",
            "OVERFLOW",
            "MAPS",
            "TO COPY",
            "CONNECTIONS"));
    for (Row row : rows) {
      if (!row.reached()) {
        servers.add(List.of(row.server(), row.state(), row.error()));
        continue;
      }
      ServerStatus status = row.status();
      servers.add(
          List.of(
              row.server(),
              row.state(),
              status.medium(),
              status.provider(),
              ByteSize.format(status.poolBytes()),
              ByteSize.format(status.poolUsedBytes()),
              ByteSize.format(status.overflowUsedBytes()),
              status.maps(),
              status.underReplicatedMaps(),
              status.connections()));
      for (Use use : row.status().applications()) {
        uses.computeIfAbsent(use.name(), unused -> new ArrayList<>()).add(use);
      }
    }
    List<List<Object>> applications = new ArrayList<>();
    applications.add(
        List.of(
            "USED",
            "OVERFLOW",
            "QUOTA",
            "OVERFLOW QUOTA",
            "WEIGHT",
            "MAPS",
            "SERVERS",
            "APPLICATION"));
    uses.forEach(
        (name, each) ->
            applications.add(
                List.of(
                    ByteSize.format(sum(each, Use::poolBytes)),
                    ByteSize.format(sum(each, Use::overflowBytes)),
                    distinct(each, limits -> quotaText(limits.quotaBytes())),
                    distinct(each, limits -> quotaText(limits.overflowQuotaBytes())),
                    distinct(each, limits -> Integer.toString(limits.weight())),
                    sum(each, Use::maps),
                    each.size(),
                    name)));
    return Stream.of(servers, applications, cachedTables(uses))
        .filter(table -> table.size() > 1)
        .map(TextTable::of)
        .collect(joining("\n\n"));
  }

  private static List<List<Object>> cachedTables(Map<String, List<Use>> uses) {
    List<List<Object>> rows = new ArrayList<>();
    rows.add(List.of("CACHED", "HITS", "MISSES", "EVICTIONS", "APPLICATION", "TABLE"));
    uses.forEach(
        (name, each) -> {
          Map<String, CacheUse> tables = new TreeMap<>();
          each.stream()
              .flatMap(use -> use.cached().stream())
              .forEach(table -> tables.merge(table.table(), table, CacheUse::plus));
          for (CacheUse table : tables.values()) {
            rows.add(
                List.of(
                    ByteSize.format(table.bytes()),
                    table.hits(),
                    table.misses(),
                    table.evictions(),
                    name,
                    table.table()));
          }
        });
    return rows;
  }

  static String json(List<Row> rows) throws JsonProcessingException {
    ObjectNode report = JsonNodeFactory.instance.objectNode();
    ArrayNode servers = report.putArray("servers");
    for (Row row : rows) {
      ObjectNode server = servers.addObject();
      server.put("server", row.server().toString());
      server.put("state", row.state());
      if (row.reached()) {
        describe(row.status(), server);
      } else {
        server.put("error", row.error());
      }
    }
    Separators compact =
        Separators.createDefaultInstance()
            .withObjectFieldValueSpacing(Separators.Spacing.AFTER)
            .withArrayEmptySeparator("");
    return new ObjectMapper()
        .writer(new DefaultPrettyPrinter(compact).withArrayIndenter(new DefaultIndenter()))
        .writeValueAsString(report);
  }

  private static long sum(List<Use> uses, ToLongFunction<Use> field) {
    return uses.stream().mapToLong(field).sum();
  }

  /** A limit holds for each server by itself, and they may disagree. */
  private static String distinct(List<Use> uses, Function<Limits, String> limit) {
    return uses.stream().map(Use::limits).map(limit).distinct().collect(joining(" or "));
  }

  private static Long quota(long bytes) {
    return bytes == Limits.UNLIMITED ? null : bytes;
  }

  private static String quotaText(long quotaBytes) {
    return quotaBytes == Limits.UNLIMITED ? "unlimited" : ByteSize.format(quotaBytes);
  }

  private static void describe(ServerStatus status, ObjectNode server) {
    // As text, because many readers of JSON round a number of 64 bits.
    server.put("storeId", HexFormat.of().toHexDigits(status.storeId()));
    server.put("medium", status.medium());
    server.put("provider", status.provider());
    server.put("poolBytes", status.poolBytes());
    server.put("poolUsedBytes", status.poolUsedBytes());
    server.put("overflowUsedBytes", status.overflowUsedBytes());
    server.put("maps", status.maps());
    server.put("mapsToCopy", status.underReplicatedMaps());
    server.put("connections", status.connections());
    ArrayNode applications = server.putArray("applications");
    for (Use use : status.applications()) {
      ObjectNode application = applications.addObject();
      application.put("name", use.name());
      application.put("poolUsedBytes", use.poolBytes());
      application.put("overflowUsedBytes", use.overflowBytes());
      application.put("maps", use.maps());
      application.put("quotaBytes", quota(use.limits().quotaBytes()));
      application.put("overflowQuotaBytes", quota(use.limits().overflowQuotaBytes()));
      application.put("weight", use.limits().weight());
      application.put("writtenBytes", use.traffic().writtenBytes());
      application.put("readBytes", use.traffic().readBytes());
      application.put("writeWaitSeconds", use.traffic().writeWaitNanos() / 1e9);
      application.put("readWaitSeconds", use.traffic().readWaitNanos() / 1e9);
      ArrayNode tables = application.putArray("cached");
      use.cached().forEach(tables::addPOJO);
    }
  }
}
