package org.apache.spark.shuffle.rpmem.settings;

import java.util.Arrays;
import java.util.Locale;
import org.apache.spark.SparkConf;
import org.apache.spark.network.util.JavaUtils;
import org.apache.spark.sql.internal.SQLConf;

/** Puts our SQL extensions into an application's sessions, and says whether they are on in one. */
public final class SqlInstallation {
  private static final String ENABLED = "spark.rpmem.sql.enabled";
  private static final String MIN_INPUT_SIZE = "spark.rpmem.sql.minInputSize";
  private static final String INDEXES = "spark.rpmem.index.enabled";
  private static final String EXTENSIONS = "spark.sql.extensions";
  private static final String OURS = "org.apache.spark.sql.rpmem.RpmemExtensions";

  private SqlInstallation() {}

  /** Sessions take their settings from this conf. A native engine's plans are left alone. */
  public static void addExtensions(SparkConf conf) {
    String others = conf.get(EXTENSIONS, "").strip();
    if (!others.contains(OURS)
        && Arrays.stream(NativeEngine.values()).noneMatch(engine -> engine.isUsed(conf))) {
      conf.set(EXTENSIONS, others.isEmpty() ? OURS : others + "," + OURS);
    }
  }

  public static boolean isEnabled(SQLConf session) {
    return flag(session, ENABLED, true);
  }

  public static boolean usesIndexes(SQLConf session) {
    return flag(session, INDEXES, true);
  }

  /** Without spaces around it, and "" if it is not set. The key may be in another letter case. */
  static String text(SQLConf session, String key) {
    String value = session.getConfString(key, "");
    for (var rest = session.getAllConfs().iterator(); !session.contains(key) && rest.hasNext(); ) {
      var setting = rest.next();
      if (setting._1().equalsIgnoreCase(key)) {
        value = setting._2();
      }
    }
    return value.strip();
  }

  static boolean flag(SQLConf session, String key, boolean otherwise) {
    String value = text(session, key);
    return switch (value.toLowerCase(Locale.ROOT)) {
      case "" -> otherwise;
      case "true" -> true;
      case "false" -> false;
      default ->
          throw new IllegalArgumentException(
              "%s is '%s'. Set it to true or false.".formatted(key, value));
    };
  }

  /** Below this many bytes, generating more code costs more than an operator of ours saves. */
  public static long minInputBytes(SQLConf session) {
    String value = text(session, MIN_INPUT_SIZE);
    try {
      return JavaUtils.byteStringAsBytes(value.isEmpty() ? "16m" : value);
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(
          "%s is '%s'. Set it to a size, such as 16m.".formatted(MIN_INPUT_SIZE, value), e);
    }
  }
}
