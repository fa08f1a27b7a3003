package org.apache.spark.sql.rpmem;

import java.util.Optional;
import org.apache.spark.shuffle.rpmem.compat.ParserProxy;
import org.apache.spark.shuffle.rpmem.settings.SqlInstallation;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.physical.RangePartitioning;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.ColumnarRule;
import org.apache.spark.sql.execution.FileSourceScanExec;
import org.apache.spark.sql.execution.SortExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.aggregate.HashAggregateExec;
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec;
import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec;
import org.apache.spark.sql.rpmem.aggregate.RpmemBypassExec;
import org.apache.spark.sql.rpmem.aggregate.RpmemHashAggregateExec;
import org.apache.spark.sql.rpmem.command.RpmemCommand;
import org.apache.spark.sql.rpmem.command.Statement;
import org.apache.spark.sql.rpmem.command.StatementText;
import org.apache.spark.sql.rpmem.exchange.RpmemRangeExchangeExec;
import org.apache.spark.sql.rpmem.index.IndexCatalog;
import org.apache.spark.sql.rpmem.index.IndexRule;
import org.apache.spark.sql.rpmem.index.IndexStatements;
import org.apache.spark.sql.rpmem.input.InputCacheRule;
import org.apache.spark.sql.rpmem.input.InputCacheStatements;
import org.apache.spark.sql.rpmem.plan.ScanWrapperExec;
import org.apache.spark.sql.rpmem.plan.StageInput;
import org.apache.spark.sql.rpmem.sort.RpmemSortExec;
import scala.runtime.AbstractFunction1;
import scala.runtime.BoxedUnit;

/**
 * What the shuffle manager adds to {@code spark.sql.extensions}. A columnar rule is the last to see
 * each stage, so Spark's own rules, such as that for skewed joins, find the operators they know.
 */
public final class RpmemExtensions extends AbstractFunction1<SparkSessionExtensions, BoxedUnit> {
  @Override
  public BoxedUnit apply(SparkSessionExtensions extensions) {
    var indexes = new IndexCatalog();
    extensions.injectParser(
        (session, other) -> ParserProxy.around(other, text -> parse(text, indexes)));
    // This one is for EXPLAIN, which shows an adaptive plan before any columnar rule has run.
    extensions.injectQueryStagePrepRule(session -> new WrapScans(indexes));
    extensions.injectColumnar(
        session ->
            new ColumnarRule() {
              @Override
              public Rule<SparkPlan> preColumnarTransitions() {
                return new WrapScans(indexes);
              }

              @Override
              public Rule<SparkPlan> postColumnarTransitions() {
                return new ReplaceOperators();
              }
            });
    return BoxedUnit.UNIT;
  }

  private static Optional<LogicalPlan> parse(String sql, IndexCatalog indexes) {
    var text = new StatementText(sql);
    Optional<Statement> statement =
        new IndexStatements(indexes).parse(text).or(() -> InputCacheStatements.parse(text));
    if (statement.isPresent() && !text.atEnd()) {
      throw text.error("the end");
    }
    return statement.map(parsed -> new RpmemCommand(sql, parsed));
  }

  private static final class WrapScans extends Rule<SparkPlan> {
    private final IndexRule indexes;

    WrapScans(IndexCatalog catalog) {
      indexes = new IndexRule(catalog);
    }

    @Override
    public SparkPlan apply(SparkPlan plan) {
      if (plan instanceof ScanWrapperExec) {
        return plan;
      } else if (!(plan instanceof FileSourceScanExec || plan instanceof BatchScanExec)) {
        return plan.mapChildren(this::apply);
      }
      SparkPlan wrapped = InputCacheRule.apply(indexes.apply(plan));
      wrapped.copyTagsFrom(plan);
      return wrapped;
    }
  }

  private static final class ReplaceOperators extends Rule<SparkPlan> {
    /** The settings come last, so that a wrong value cannot fail the SET that corrects it. */
    @Override
    public SparkPlan apply(SparkPlan plan) {
      SparkPlan stock = plan.mapChildren(this::apply);
      SparkPlan ours = replace(stock);
      ours.copyTagsFrom(stock);
      return ours;
    }

    private SparkPlan replace(SparkPlan plan) {
      if (plan instanceof SortExec sort
          && RpmemSortExec.canReplace(sort)
          && SqlInstallation.isEnabled(conf())) {
        return RpmemSortExec.replacing(sort);
      } else if (plan instanceof HashAggregateExec aggregate
          && RpmemHashAggregateExec.canReplace(aggregate)
          && pays(aggregate)) {
        return RpmemHashAggregateExec.replacing(aggregate, aggregate.child());
      } else if (plan instanceof ShuffleExchangeExec exchange) {
        SparkPlan input = exchange.child();
        if (input instanceof HashAggregateExec partial
            && RpmemBypassExec.canBypass(partial)
            && pays(input)) {
          return exchange.mapChildren(child -> RpmemBypassExec.around(partial));
        } else if (RpmemRangeExchangeExec.canReplace(exchange) && pays(input)) {
          return new RpmemRangeExchangeExec(
              (RangePartitioning) exchange.outputPartitioning(), input);
        }
      }
      return plan;
    }

    private boolean pays(SparkPlan plan) {
      return SqlInstallation.isEnabled(conf())
          && StageInput.bytes(plan) >= SqlInstallation.minInputBytes(conf());
    }
  }
}
