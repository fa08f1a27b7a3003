package io.rpmem.cli;

import com.google.gson.GsonBuilder;
import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import io.rpmem.store.members.HostPort;
import io.rpmem.store.protocol.ServerStatus;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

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
    Map<String, List<ServerStatus.Use>> uses = new TreeMap<>();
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
      for (ServerStatus.Use use : status.applications()) {
        uses.computeIfAbsent(use.name(), unused -> new ArrayList<>()).add(use);
      }
    }
    List<List<Object>> applications = new ArrayList<>();
    applications.add(List.of("USED", "OVERFLOW", "MAPS", "SERVERS", "APPLICATION"));
    uses.forEach(
        (name, each) ->
            applications.add(
                List.of(
                    ByteSize.format(each.stream().mapToLong(ServerStatus.Use::poolBytes).sum()),
                    ByteSize.format(each.stream().mapToLong(ServerStatus.Use::overflowBytes).sum()),
                    each.stream().mapToLong(ServerStatus.Use::maps).sum(),
                    each.size(),
                    name)));
    return table(servers) + (uses.isEmpty() ? "" : "\n\n" + table(applications));
  }

  static String json(List<Row> rows) {
    JsonArray servers = new JsonArray();
    for (Row row : rows) {
      JsonObject server = new JsonObject();
      server.addProperty("server", row.server().toString());
      server.addProperty("state", row.state());
      if (row.reached()) {
        describe(row.status(), server);
      } else {
        server.addProperty("error", row.error());
      }
      servers.add(server);
    }
    JsonObject report = new JsonObject();
    report.add("servers", servers);
    return new GsonBuilder().setPrettyPrinting().disableHtmlEscaping().create().toJson(report);
  }

  private static void describe(ServerStatus status, JsonObject server) {
    // As text, because many readers of JSON round a number of 64 bits.
    server.addProperty("storeId", HexFormat.of().toHexDigits(status.storeId()));
    server.addProperty("medium", status.medium());
    server.addProperty("provider", status.provider());
    server.addProperty("poolBytes", status.poolBytes());
    server.addProperty("poolUsedBytes", status.poolUsedBytes());
    server.addProperty("overflowUsedBytes", status.overflowUsedBytes());
    server.addProperty("maps", status.maps());
    server.addProperty("mapsToCopy", status.underReplicatedMaps());
    server.addProperty("connections", status.connections());
    JsonArray applications = new JsonArray();
    for (ServerStatus.Use use : status.applications()) {
      JsonObject application = new JsonObject();
      application.addProperty("name", use.name());
      application.addProperty("poolUsedBytes", use.poolBytes());
      application.addProperty("overflowUsedBytes", use.overflowBytes());
      application.addProperty("maps", use.maps());
      applications.add(application);
    }
    server.add("applications", applications);
  }

  /** A row's last cell may be of any length, and widens no column. */
  private static String table(List<List<Object>> rows) {
    int[] widths = new int[rows.get(0).size()];
    for (List<Object> row : rows) {
      for (int i = 0; i < row.size() - 1; i++) {
        widths[i] = Math.max(widths[i], cell(row, i).length());
      }
    }
    List<String> lines = new ArrayList<>();
    for (List<Object> row : rows) {
      StringBuilder line = new StringBuilder();
      for (int i = 0; i < row.size() - 1; i++) {
        line.append(cell(row, i)).append(" ".repeat(widths[i] + 2 - cell(row, i).length()));
      }
      lines.add(line + cell(row, row.size() - 1));
    }
    return String.join("\n", lines);
  }

  private static String cell(List<Object> row, int column) {
    return Wording.printable(row.get(column).toString());
  }
}
