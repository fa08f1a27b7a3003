package io.rpmem.it.driver;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.SparkConf;
import org.apache.spark.deploy.master.Master;
import org.apache.spark.deploy.worker.Worker;
import org.apache.spark.rpc.RpcEnv;
import scala.Option;

/**
 * Like {@code local-cluster[2,1,1024]}, but each worker has a loopback address of its own. Spark
 * never runs a speculative task on the host of the first attempt.
 */
final class TwoHosts {
  private final RpcEnv master;
  private final List<RpcEnv> workers = new ArrayList<>();

  TwoHosts(SparkConf application) {
    SparkConf conf = application.clone().set("spark.master.rest.enabled", "false");
    master = Master.startRpcEnvAndEndpoint("127.0.0.1", 0, 0, conf)._1();
    for (int number = 1; number <= 2; number++) {
      workers.add(
          Worker.startRpcEnvAndEndpoint(
              "127.0.0." + number,
              0,
              0,
              1,
              1024,
              new String[] {masterUrl()},
              Path.of(System.getenv("SPARK_HOME"), "work").toString(),
              Option.apply(number),
              conf,
              Option.empty()));
    }
  }

  String masterUrl() {
    return "spark://127.0.0.1:" + master.address().port();
  }

  void stop() {
    workers.forEach(RpcEnv::shutdown);
    workers.forEach(RpcEnv::awaitTermination);
    master.shutdown();
    master.awaitTermination();
  }
}
