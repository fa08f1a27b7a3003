package org.apache.spark.shuffle.rpmem.cleanup;

import java.util.function.Consumer;
import org.apache.spark.rpc.RpcEndpoint;
import org.apache.spark.rpc.RpcEnv;
import scala.PartialFunction;
import scala.runtime.AbstractPartialFunction;
import scala.runtime.BoxedUnit;

/**
 * Receives one-way messages on Spark's own RPC. They must be of Spark's or the JDK's classes: with
 * {@code --jars}, the threads that deserialize them cannot see ours.
 */
record Mailbox(RpcEnv rpcEnv, Consumer<Object> handler) implements RpcEndpoint {
  @Override
  public PartialFunction<Object, BoxedUnit> receive() {
    return new AbstractPartialFunction<>() {
      @Override
      public boolean isDefinedAt(Object message) {
        return true;
      }

      @Override
      public BoxedUnit apply(Object message) {
        handler.accept(message);
        return BoxedUnit.UNIT;
      }
    };
  }
}
