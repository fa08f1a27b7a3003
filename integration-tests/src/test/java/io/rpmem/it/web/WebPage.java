package io.rpmem.it.web;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** What a web server answered. */
public record WebPage(int status, String html) {
  private static final HttpClient CLIENT =
      HttpClient.newBuilder()
          .version(HttpClient.Version.HTTP_1_1)
          .followRedirects(HttpClient.Redirect.NORMAL)
          .build();

  /** The headers are names and values in turn. */
  public static WebPage get(String url, String... headers) throws Exception {
    var request = HttpRequest.newBuilder(URI.create(url)).timeout(Duration.ofMinutes(2));
    if (headers.length > 0) {
      request.headers(headers);
    }
    var response = CLIENT.send(request.build(), HttpResponse.BodyHandlers.ofString());
    return new WebPage(response.statusCode(), response.body());
  }

  /** The first group of each match. */
  public List<String> find(String regex) {
    return find(regex, html);
  }

  /** A table's rows, by heading. A cell that shows a number gives it exactly. */
  public List<Map<String, String>> table(String id) {
    List<String> tables = find("<table id=\"" + id + "\"(.*?)</table>");
    assertThat(tables).as("table %s in a page of status %d", id, status).hasSize(1);
    List<String> headings = find("<th [^>]*>(.*?)</th>", tables.get(0));
    List<Map<String, String>> rows = new ArrayList<>();
    for (String line : find("<tr>(<td.*?)</tr>", tables.get(0))) {
      Iterator<String> cells = find("<td [^>]*sorttable_customkey=\"(.*?)\"", line).iterator();
      Map<String, String> row = new LinkedHashMap<>();
      headings.forEach(heading -> row.put(heading.replaceAll("<.*?>", ""), cells.next()));
      rows.add(row);
    }
    return rows;
  }

  public long sum(String tableId, String heading) {
    return table(tableId).stream().mapToLong(row -> Long.parseLong(row.get(heading))).sum();
  }

  private static List<String> find(String regex, String text) {
    return Pattern.compile(regex, Pattern.DOTALL)
        .matcher(text)
        .results()
        .map(m -> m.group(1))
        .toList();
  }
}
