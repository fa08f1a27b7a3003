package io.rpmem.bench.report;

import static org.apache.commons.text.StringEscapeUtils.escapeXml10;

import java.util.List;

/** Draws each result as two bars, with stock Spark's time as the full width. */
final class Chart {
  private static final int LABEL_WIDTH = 300;
  private static final int BAR_WIDTH = 420;
  private static final int WIDTH = LABEL_WIDTH + BAR_WIDTH + 150;
  private static final int ROW_HEIGHT = 40;
  private static final String STOCK_COLOUR = "#9aa4b1";
  private static final String OUR_COLOUR = "#0b6bcb";

  private Chart() {}

  static String toSvg(List<Ratio> ratios) {
    var svg = new StringBuilder();
    svg.append(
        """
        <svg xmlns="http://www.w3.org/2000/svg" width="%1$d" height="%2$d" role="img" \
        viewBox="0 0 %1$d %2$d" font-family="sans-serif" font-size="13">
        <title>Time on stock Spark and on RPMem Shuffle. Shorter is faster.</title>
        <rect width="100%%" height="100%%" fill="white"/>
        """
            .formatted(WIDTH, (ratios.size() + 1) * ROW_HEIGHT));
    svg.append(bar(LABEL_WIDTH, 10, 14, STOCK_COLOUR, Side.STOCK.label()));
    svg.append(bar(LABEL_WIDTH + 130, 10, 14, OUR_COLOUR, Side.OURS.label()));
    int y = ROW_HEIGHT;
    for (Ratio ratio : ratios) {
      double stock = ratio.stock().median();
      double ours = ratio.ours().median();
      double scale = BAR_WIDTH / Math.max(stock, ours);
      svg.append(
          "<text x=\"%d\" y=\"%d\" text-anchor=\"end\">%s</text>\n"
              .formatted(
                  LABEL_WIDTH - 10,
                  y + 19,
                  escapeXml10(ratio.title() + ", " + ratio.placement().label())));
      svg.append(bar(LABEL_WIDTH, y, stock * scale, STOCK_COLOUR, "%.1f s".formatted(stock)));
      String label = "%.1f s, %.2fx".formatted(ours, ratio.value());
      svg.append(bar(LABEL_WIDTH, y + 15, ours * scale, OUR_COLOUR, label));
      y += ROW_HEIGHT;
    }
    return svg.append("</svg>\n").toString();
  }

  private static String bar(int x, int y, double width, String colour, String label) {
    return """
        <rect x="%d" y="%d" width="%.1f" height="14" fill="%s"/><text x="%.1f" y="%d">%s</text>
        """
        .formatted(x, y, width, colour, x + width + 6, y + 12, escapeXml10(label));
  }
}
