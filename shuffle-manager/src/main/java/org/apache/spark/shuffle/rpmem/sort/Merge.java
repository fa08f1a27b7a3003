package org.apache.spark.shuffle.rpmem.sort;

import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.PriorityQueue;
import scala.Product2;

/** Merges ordered sources. Of equal keys, the one from the earlier source comes first. */
final class Merge implements Iterator<Product2<Object, Object>> {
  private record Head(Product2<Object, Object> record, int source) {}

  private final List<Iterator<Product2<Object, Object>>> sources;
  private final PriorityQueue<Head> heads;

  Merge(List<Iterator<Product2<Object, Object>>> sources, Comparator<Object> keyOrder) {
    this.sources = sources;
    this.heads =
        new PriorityQueue<>(
            (a, b) -> {
              int order = keyOrder.compare(a.record._1(), b.record._1());
              return order != 0 ? order : Integer.compare(a.source, b.source);
            });
    for (int source = 0; source < sources.size(); source++) {
      advance(source);
    }
  }

  private void advance(int source) {
    if (sources.get(source).hasNext()) {
      heads.add(new Head(sources.get(source).next(), source));
    }
  }

  Object nextKey() {
    return heads.element().record._1();
  }

  @Override
  public boolean hasNext() {
    return !heads.isEmpty();
  }

  @Override
  public Product2<Object, Object> next() {
    Head head = heads.remove();
    advance(head.source);
    return head.record;
  }
}
