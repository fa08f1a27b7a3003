"""Reads a table through the input cache, and then finds one row by an index."""

from tempfile import TemporaryDirectory

from pyspark.sql import SparkSession

with SparkSession.builder.getOrCreate() as spark, TemporaryDirectory() as folder:
    rows = spark.range(1_000_000, numPartitions=20).selectExpr(
        "id", "xxhash64(id) AS key"
    )
    rows.write.parquet(f"{folder}/events")
    spark.read.parquet(f"{folder}/events").createTempView("events")

    spark.sql("SET spark.rpmem.inputCache.enabled=true")
    spark.sql("WARM INPUT CACHE FOR events")
    spark.sql("SELECT max(key) FROM events").show()

    spark.sql("CREATE OINDEX by_key ON events (key) USING BTREE")
    query = "SELECT id FROM events WHERE key = xxhash64(7L)"
    print(spark.sql(f"EXPLAIN {query}").collect()[0].plan)
    spark.sql(query).show()
