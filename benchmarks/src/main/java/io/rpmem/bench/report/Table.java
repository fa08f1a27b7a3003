package io.rpmem.bench.report;

import static java.util.stream.Collectors.joining;
import static org.apache.commons.text.StringEscapeUtils.escapeHtml4;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;

/** A titled table of text, whose first row is its header. */
public record Table(String title, List<List<String>> rows) {
  static final String MISSED = ": MISSED";
  private static final int MAX_UNWRAPPED_CHARS = 24;

  public Table(String title, String... header) {
    this(title, new ArrayList<>(List.of(List.of(header))));
  }

  public void add(String... cells) {
    rows.add(List.of(cells));
  }

  /** A cell that says whether a target was met. */
  public static String verdict(String target, boolean met) {
    return target.replace(".0x", "x") + (met ? ": met" : MISSED);
  }

  boolean hasRows() {
    return rows.size() > 1;
  }

  /** Aligned for a terminal. It is Markdown too. */
  public String toText() {
    List<List<String>> lines = new ArrayList<>(rows);
    lines.add(1, Collections.nCopies(rows.get(0).size(), "---"));
    return lines.stream()
        .map(
            line ->
                IntStream.range(0, line.size())
                    .mapToObj(column -> ("%-" + width(column) + "s").formatted(line.get(column)))
                    .collect(joining(" | ", "| ", " |\n")))
        .collect(joining("", title + "\n\n", ""));
  }

  private int width(int column) {
    return rows.stream().mapToInt(row -> row.get(column).length()).reduce(3, Math::max);
  }

  private static String style(String cell) {
    if (cell.endsWith(MISSED)) {
      return " class=\"missed\"";
    }
    return cell.length() <= MAX_UNWRAPPED_CHARS ? " class=\"figure\"" : "";
  }

  String toHtml() {
    var html = new StringBuilder("<h2>" + escapeHtml4(title) + "</h2>\n<div><table>\n");
    for (int row = 0; row < rows.size(); row++) {
      String tag = row == 0 ? "th" : "td";
      html.append("<tr>");
      for (String cell : rows.get(row)) {
        html.append("<%s%s>%s</%s>".formatted(tag, style(cell), escapeHtml4(cell), tag));
      }
      html.append("</tr>\n");
    }
    return html.append("</table></div>\n").toString();
  }
}
