package io.rpmem.it.jobs;

import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.rdd.ShuffledRDD;
import org.apache.spark.serializer.JavaSerializer;
import org.apache.spark.serializer.KryoSerializer;

/** The serializers of RDD shuffles. They are set on each shuffle, so one context tests both. */
public enum Format {
  KRYO,
  JAVA;

  /** Sets this serializer on an RDD that comes straight from a shuffle. */
  public <K, V> JavaPairRDD<K, V> on(JavaPairRDD<K, V> shuffled) {
    SparkConf conf = shuffled.context().getConf();
    ((ShuffledRDD<?, ?, ?>) shuffled.rdd())
        .setSerializer(this == KRYO ? new KryoSerializer(conf) : new JavaSerializer(conf));
    return shuffled;
  }
}
