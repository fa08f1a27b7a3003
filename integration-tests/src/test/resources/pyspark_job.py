"""Prints the shuffle manager, and a digest of each of three shuffles."""

import hashlib
from collections.abc import Sequence

from pyspark.sql import SparkSession  # type: ignore[import-not-found]


def report(name: str, rows: Sequence[object]) -> None:
    digest = hashlib.sha256(repr(rows).encode()).hexdigest()
    print(f"{name}: {len(rows)} rows, {digest}", flush=True)


def main() -> None:
    spark = SparkSession.builder.getOrCreate()
    context = spark.sparkContext
    manager = context.getConf().get("spark.shuffle.manager", "sort")
    print(f"manager: {manager}", flush=True)

    pairs = context.parallelize(range(20_000), 2).map(lambda n: (n * 7919 % 503, n))
    report("groupByKey", sorted(pairs.groupByKey(2).mapValues(sorted).collect()))
    report("sortBy", pairs.sortBy(lambda pair: (-pair[0], pair[1])).collect())
    joined = spark.sql(
        "SELECT /*+ MERGE(a) */ a.id, b.id FROM range(5000) a"
        " JOIN range(100) b ON a.id % 70 = b.id % 50"
    )
    report("join", sorted(tuple(row) for row in joined.collect()))
    spark.stop()


if __name__ == "__main__":
    main()
