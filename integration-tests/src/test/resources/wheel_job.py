"""Checks rpmem_shuffle.session(), under python or spark-submit, in a folder with users.jar."""

import os
from operator import add

import rpmem_shuffle
from pyspark.sql import SparkSession


def refusal(builder: SparkSession.Builder) -> str:
    try:
        rpmem_shuffle.session(builder)
    except RuntimeError as error:
        return str(error)
    raise AssertionError("it was not refused")


connect = SparkSession.builder.config("spark.api.mode", "Connect")
assert "Spark Connect" in refusal(connect)

builder = SparkSession.builder.appName("wheel")
if "PYSPARK_GATEWAY_PORT" not in os.environ:
    builder.config("spark.jars", "users.jar").config("spark.driver.memory", "600m")
spark = rpmem_shuffle.session(builder)
sums = spark.sparkContext.range(1, 100, numSlices=4).keyBy(lambda n: n % 3)
assert sorted(sums.reduceByKey(add).collect()) == [(0, 1683), (1, 1617), (2, 1650)]

conf = spark.sparkContext.getConf()
assert "users.jar" in conf.get("spark.jars", "")
assert "assertj" in conf.get("spark.executor.extraClassPath", ""), "the site's default"
assert rpmem_shuffle.session() is spark
spark.stop()

stock = SparkSession.builder.master("local").config("spark.shuffle.manager", "sort")
with stock.getOrCreate():
    assert "already running" in refusal(SparkSession.builder)
print("all held")
