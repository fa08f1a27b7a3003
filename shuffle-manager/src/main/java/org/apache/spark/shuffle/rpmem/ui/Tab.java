package org.apache.spark.shuffle.rpmem.ui;

import java.util.NoSuchElementException;
import java.util.function.Supplier;
import org.apache.spark.shuffle.rpmem.compat.SparkPage;
import org.apache.spark.shuffle.rpmem.ledger.Snapshot;
import org.apache.spark.ui.SparkUI;
import org.apache.spark.ui.SparkUITab;

/** The tab. Spark serves it behind the same filters and access lists as its own. */
public final class Tab extends SparkUITab {
  private Tab(SparkUI ui) {
    super(ui, "rpmem");
  }

  public static void attach(SparkUI ui, Supplier<Snapshot> figures) {
    var tab = new Tab(ui);
    tab.attachPage(
        new SparkPage(
            tab,
            (all, basePath) ->
                new Page(figures.get(), all, stage -> stageLink(ui, basePath, stage))
                    .html()
                    .markup()));
    ui.attachTab(tab);
  }

  @Override
  public String name() {
    return "RPMem Shuffle";
  }

  private static Html stageLink(SparkUI ui, String basePath, int stageId) {
    try {
      var stage = ui.store().lastStageAttempt(stageId);
      return Html.of(
          "<a href=\"%s/stages/stage/?id=%s&amp;attempt=%s\" title=\"%s\">Stage %s: %s</a>",
          basePath, stageId, stage.attemptId(), stage.name(), stageId, stage.name());
    } catch (NoSuchElementException forgotten) {
      return Html.of("Stage %s", stageId);
    }
  }
}
