"""Counts 200,000 numbers by their last three digits. It is plain PySpark, with one shuffle."""

from operator import add

from pyspark.sql import SparkSession

with SparkSession.builder.appName("count-by-key").getOrCreate() as spark:
    numbers = spark.sparkContext.range(200_000, numSlices=4)
    counts = numbers.map(lambda n: (n % 1000, 1)).reduceByKey(add).values().collect()
    manager = spark.sparkContext.getConf().get("spark.shuffle.manager", "sort")
    print(f"{len(counts)} keys, each seen {set(counts)} times, shuffled by {manager}")
