package org.apache.spark.shuffle.rpmem.settings;

import java.util.List;
import org.apache.spark.SparkConf;
import org.apache.spark.internal.config.package$;

/** Spark's own settings that assume shuffle files. */
public final class SparkCombinations {
  public static final String TRACKING = "spark.dynamicAllocation.shuffleTracking.enabled";

  private static final String SERVICE = "spark.shuffle.service.enabled";
  private static final String MIGRATION = "spark.storage.decommission.shuffleBlocks.enabled";

  private SparkCombinations() {}

  /** Throws for a combination that cannot work, and returns warnings for those that half do. */
  public static List<String> check(SparkConf conf, Settings settings) {
    refuseIfOn(conf, "spark.shuffle.push.enabled", "there are no shuffle files to push");
    refuseIfOn(
        conf,
        "spark.shuffle.useOldFetchProtocol",
        "it gives all attempts of a map one id, so their outputs could be mixed");
    settings.servers().ifPresent(servers -> checkSecret(conf, servers));
    return settings.outputOutlivesExecutors() ? outsideExecutors(conf) : embedded(conf);
  }

  private static List<String> embedded(SparkConf conf) {
    if (conf.getBoolean("spark.dynamicAllocation.enabled", false)
        && !conf.get("spark.master", "").matches("local(\\[.*)?")) {
      String loss = "dynamic allocation would release executors whose stores hold map output";
      // Spark turns tracking off whenever the external shuffle service is on.
      refuseIfOn(conf, SERVICE, "that service cannot serve our stores, and " + loss);
      if (!conf.getBoolean(TRACKING, true)) {
        throw refusal(TRACKING, false, loss);
      }
    }
    if (conf.getBoolean("spark.storage.decommission.enabled", false)
        && conf.getBoolean(MIGRATION, true)) {
      return List.of(
          MIGRATION
              + " has no effect: the map output of a decommissioned executor is computed again,"
              + " not migrated.");
    }
    return List.of();
  }

  private static void checkSecret(SparkConf conf, ServerSettings servers) {
    if ((Boolean) conf.get(package$.MODULE$.NETWORK_AUTH_ENABLED())
        && servers.access().secretFile().isEmpty()) {
      throw new IllegalArgumentException(
          "spark.authenticate is on, and RPMem Shuffle's servers cannot authenticate anyone without"
              + " a secret of their own. Start them with --secret-file, and set"
              + " spark.shuffle.rpmem.secretFile to a copy of that file.");
    }
  }

  private static List<String> outsideExecutors(SparkConf conf) {
    // Its default differs between releases.
    var removal = package$.MODULE$.SHUFFLE_SERVICE_REMOVE_SHUFFLE_ENABLED();
    if (conf.getBoolean(SERVICE, false) && (Boolean) conf.get(removal)) {
      return List.of(
          "The external shuffle service does not hold our map output, so Spark may log failures"
              + " to remove it there. Set spark.shuffle.service.removeShuffle=false.");
    }
    return List.of();
  }

  private static void refuseIfOn(SparkConf conf, String key, String reason) {
    if (conf.getBoolean(key, false)) {
      throw refusal(key, true, reason);
    }
  }

  private static IllegalArgumentException refusal(String key, boolean value, String reason) {
    return new IllegalArgumentException(
        "RPMem Shuffle cannot work with %s=%s: %s. Set %s=%s."
            .formatted(key, value, reason, key, !value));
  }
}
