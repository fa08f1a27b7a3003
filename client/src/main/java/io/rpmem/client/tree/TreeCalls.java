package io.rpmem.client.tree;

import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.OpResult;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.data.Stat;

/**
 * Calls to ZooKeeper, in one session and in order. They ignore interrupts, so that a task that is
 * killed still learns what became of its change. ZooKeeper's client ends each within the session's
 * timeout. A failure is a {@link CompletionException} around a {@link KeeperException}.
 */
public final class TreeCalls {
  /** What ZooKeeper says when another client has changed a node since it was read. */
  private static final Set<Code> CONFLICTS =
      EnumSet.of(Code.NONODE, Code.NODEEXISTS, Code.BADVERSION, Code.NOTEMPTY);

  @SuppressWarnings("ArrayRecordComponent") // It is never compared.
  record Node(byte[] data, int version) {}

  private final ZooKeeper zooKeeper;

  TreeCalls(ZooKeeper zooKeeper) {
    this.zooKeeper = zooKeeper;
  }

  /**
   * Later calls see every change that had been made, whichever ZooKeeper of an ensemble answers.
   */
  CompletableFuture<Optional<String>> sync() {
    var answer = new CompletableFuture<Optional<String>>();
    zooKeeper.sync("/", (code, path, unused) -> settle(answer, code, path, () -> path), null);
    return answer;
  }

  CompletableFuture<Optional<Node>> get(String node) {
    var answer = new CompletableFuture<Optional<Node>>();
    zooKeeper.getData(
        node,
        false,
        (code, path, unused, data, stat) ->
            settle(answer, code, path, () -> new Node(data, stat.getVersion())),
        null);
    return answer;
  }

  public CompletableFuture<Optional<Stat>> stat(String node) {
    var answer = new CompletableFuture<Optional<Stat>>();
    zooKeeper.exists(
        node, false, (code, path, unused, stat) -> settle(answer, code, path, () -> stat), null);
    return answer;
  }

  /** None if there is no such node. */
  List<String> children(String node) {
    var answer = new CompletableFuture<Optional<List<String>>>();
    zooKeeper.getChildren(
        node, false, (code, path, unused, names) -> settle(answer, code, path, () -> names), null);
    return answer.join().orElse(List.of());
  }

  /** Makes all the changes, or none and returns false. */
  public boolean apply(List<Op> changes) {
    return firstConflict(changes) < 0;
  }

  /** The same, and returns the index of the change that was refused, or -1. */
  int firstConflict(List<Op> changes) {
    var answer = new CompletableFuture<Integer>();
    zooKeeper.multi(
        changes,
        (code, path, unused, results) -> {
          if (Code.get(code) == Code.OK) {
            answer.complete(-1);
          } else if (CONFLICTS.contains(Code.get(code))) {
            answer.complete(
                (int)
                    results.stream()
                        .takeWhile(result -> ((OpResult.ErrorResult) result).getErr() != code)
                        .count());
          } else {
            answer.completeExceptionally(KeeperException.create(Code.get(code)));
          }
        },
        null);
    return answer.join();
  }

  /** Waits for no answer. */
  void delete(String node) {
    zooKeeper.delete(node, -1, (code, path, unused) -> {}, null);
  }

  private static <T> void settle(
      CompletableFuture<Optional<T>> answer, int code, String path, Supplier<T> value) {
    switch (Code.get(code)) {
      case OK -> answer.complete(Optional.of(value.get()));
      case NONODE -> answer.complete(Optional.empty());
      default -> answer.completeExceptionally(KeeperException.create(Code.get(code), path));
    }
  }
}
