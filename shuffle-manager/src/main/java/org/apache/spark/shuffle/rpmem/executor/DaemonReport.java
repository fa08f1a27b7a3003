package org.apache.spark.shuffle.rpmem.executor;

import org.apache.spark.SparkEnv;
import org.apache.spark.util.RpcUtils;
import scala.reflect.ClassTag$;

/**
 * Tells the driver of this executor's node daemon, to keep the data there alive. Any thread may
 * call it.
 */
public final class DaemonReport {
  /** The driver's endpoint, which takes a daemon's address. */
  public static final String ENDPOINT = "rpmem-daemons";

  private final SparkEnv env;
  private String reported;

  DaemonReport(SparkEnv env) {
    this.env = env;
  }

  /** Returns once the driver knows, so that output cannot outlive the only process that does. */
  synchronized void send(String daemon) {
    if (!daemon.equals(reported)) {
      RpcUtils.makeDriverRef(ENDPOINT, env.conf(), env.rpcEnv())
          .askSync(daemon, ClassTag$.MODULE$.apply(Boolean.class));
      reported = daemon;
    }
  }
}
