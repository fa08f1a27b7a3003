package org.apache.spark.shuffle.rpmem.sort;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import scala.Function2;
import scala.Product2;
import scala.Tuple2;

/** Merges sources that are in hash order, and leaves one combiner per key. */
final class CombiningMerge implements Iterator<Product2<Object, Object>> {
  private final Merge merge;
  private final Function2<Object, Object, Object> mergeCombiners;
  // Distinct keys that share one hash code.
  private final List<Product2<Object, Object>> group = new ArrayList<>();

  CombiningMerge(
      List<Iterator<Product2<Object, Object>>> sources,
      Function2<Object, Object, Object> mergeCombiners) {
    this.merge = new Merge(sources, CombiningBatch.MERGE_ORDER);
    this.mergeCombiners = mergeCombiners;
  }

  @Override
  public boolean hasNext() {
    return !group.isEmpty() || merge.hasNext();
  }

  @Override
  public Product2<Object, Object> next() {
    if (group.isEmpty()) {
      int hash = Objects.hashCode(merge.nextKey());
      do {
        addToGroup(merge.next());
      } while (merge.hasNext() && Objects.hashCode(merge.nextKey()) == hash);
    }
    return group.remove(group.size() - 1);
  }

  private void addToGroup(Product2<Object, Object> record) {
    for (int i = 0; i < group.size(); i++) {
      Product2<Object, Object> seen = group.get(i);
      if (Objects.equals(seen._1(), record._1())) {
        group.set(i, new Tuple2<>(seen._1(), mergeCombiners.apply(seen._2(), record._2())));
        return;
      }
    }
    group.add(record);
  }
}
