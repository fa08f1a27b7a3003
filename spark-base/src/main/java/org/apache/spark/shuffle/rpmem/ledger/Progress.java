package org.apache.spark.shuffle.rpmem.ledger;

import com.fasterxml.jackson.annotation.JsonInclude;
import java.util.List;
import java.util.Objects;
import org.apache.spark.scheduler.SparkListenerEvent;
import org.apache.spark.shuffle.rpmem.metrics.ShuffleUse;
import org.apache.spark.shuffle.rpmem.metrics.StoreUse;
import org.apache.spark.shuffle.rpmem.metrics.TableReads;

/**
 * Our one kind of line in the event log, written when a stage ends. The log names this class, so it
 * must not move. A reader ignores fields that it does not know, and any may be missing.
 *
 * @param time in milliseconds since 1970
 * @param shuffles what was added since the line before
 * @param stores those that have changed since the line before
 * @param tables what was read through the input cache since the line before
 */
public record Progress(
    long time,
    List<ShuffleUse> shuffles,
    List<StoreUse> stores,
    @JsonInclude(JsonInclude.Include.NON_EMPTY) List<TableReads> tables)
    implements SparkListenerEvent {
  public Progress {
    shuffles = Objects.requireNonNullElse(shuffles, List.of());
    stores = Objects.requireNonNullElse(stores, List.of());
    tables = Objects.requireNonNullElse(tables, List.of());
  }
}
