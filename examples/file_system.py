"""Writes a table to rpmem://, and reads it back. See docs/file-systems.md."""

from pyspark.sql import SparkSession

TABLE = "rpmem://demo/numbers"

with SparkSession.builder.appName("file system").getOrCreate() as spark:
    spark.range(1_000_000).write.mode("overwrite").parquet(TABLE)
    print(f"{TABLE} has {spark.read.parquet(TABLE).count()} rows")
