package org.apache.spark.sql.rpmem.index;

import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.rpmem.plan.ScanWrapperExec;

/** Shows in a plan which indexes a scan uses. The scan's own listing does the skipping. */
public final class RpmemIndexScanExec extends ScanWrapperExec {
  private static final long serialVersionUID = 1L;

  private final String detail;

  public RpmemIndexScanExec(String detail, SparkPlan child) {
    super(child);
    this.detail = detail;
  }

  @Override
  protected String detail() {
    return detail;
  }

  @Override
  protected SparkPlan withChild(SparkPlan child) {
    return new RpmemIndexScanExec(detail, child);
  }

  @Override
  public int productArity() {
    return 2;
  }

  @Override
  public Object productElement(int index) {
    return index == 0 ? detail : child();
  }
}
