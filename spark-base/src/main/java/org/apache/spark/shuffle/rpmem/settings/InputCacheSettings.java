package org.apache.spark.shuffle.rpmem.settings;

import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.hadoop.fs.GlobPattern;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.internal.SQLConf;

/** A session's settings for the input cache, as they are at each call. */
public record InputCacheSettings(SQLConf session) {
  public static final String ENABLED = "spark.rpmem.inputCache.enabled";
  public static final String NAME = "spark.rpmem.inputCache.name";
  public static final String TOKEN = "spark.rpmem.inputCache.token";
  public static final String INCLUDE = "spark.rpmem.inputCache.include";
  public static final String EXCLUDE = "spark.rpmem.inputCache.exclude";

  public boolean isEnabled() {
    return SqlInstallation.flag(session, ENABLED, false);
  }

  /** Empty for the application's own cache. */
  public Optional<String> name() {
    Optional<String> name = text(NAME);
    if (name.isPresent() && !name.get().matches("[\\p{L}\\p{N}._-]{1,64}")) {
      throw new IllegalArgumentException(
          "%s is '%s'. Set it to up to 64 letters, digits, dots, hyphens and underscores."
              .formatted(NAME, name.get()));
    }
    return name;
  }

  public Optional<String> token() {
    return text(TOKEN);
  }

  /** Whether the patterns choose the table at that path. */
  public boolean covers(Path table) {
    return (text(INCLUDE).isEmpty() || matches(INCLUDE, table)) && !matches(EXCLUDE, table);
  }

  /** A pattern may leave out the scheme and the host, and covers all under what it matches. */
  private boolean matches(String key, Path table) {
    List<String> names =
        Stream.iterate(table, Objects::nonNull, Path::getParent)
            .flatMap(folder -> Stream.of(folder.toString(), folder.toUri().getPath()))
            .toList();
    // A comma inside braces belongs to its pattern.
    return Arrays.stream(text(key).orElse("").split(",(?![^{]*})"))
        .filter(pattern -> !pattern.isBlank())
        .map(pattern -> compile(key, pattern.strip()))
        .anyMatch(pattern -> names.stream().anyMatch(pattern::matches));
  }

  private static GlobPattern compile(String key, String pattern) {
    try {
      // That spells slashes as they are in a table's path.
      return new GlobPattern(
          pattern.replaceFirst("^file:/+", "file:/").replaceFirst("(?<=[^/])/+$", ""));
    } catch (RuntimeException e) {
      throw new IllegalArgumentException(
          "%s has '%s'. Set it to patterns such as s3a://bucket/sales_*, separated by commas."
              .formatted(key, pattern),
          e);
    }
  }

  private Optional<String> text(String key) {
    return Optional.of(SqlInstallation.text(session, key)).filter(value -> !value.isEmpty());
  }
}
