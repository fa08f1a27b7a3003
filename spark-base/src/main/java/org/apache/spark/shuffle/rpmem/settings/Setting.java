package org.apache.spark.shuffle.rpmem.settings;

/**
 * The declaration of one setting.
 *
 * @param name the key, less {@link #PREFIX}
 * @param otherwise the value when it is not set
 * @param defaultText the default as the reference page gives it, in Markdown
 * @param meaning for the reference page, in Markdown
 */
record Setting<T>(
    String name, Scope scope, ValueType<T> type, T otherwise, String defaultText, String meaning) {
  static final String PREFIX = "spark.shuffle.rpmem.";

  /** The store modes that read a setting. */
  enum Scope {
    ALL,
    SERVERS,
    POOL,
    FILESYSTEM
  }

  String key() {
    return PREFIX + name;
  }
}
