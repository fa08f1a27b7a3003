package org.apache.spark.sql.rpmem.command;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Takes a statement apart, word by word. Keywords have any letter case. */
public final class StatementText {
  private static final String NAME = "`(?:[^`]|``)++`|[\\p{L}\\p{N}_]++";
  private static final Pattern GAP = Pattern.compile("(?s)(?:\\s++|--[^\\n]*+|/\\*.*?\\*/)*+");
  private static final Pattern IDENTIFIER = Pattern.compile(NAME);
  private static final Pattern TABLE =
      Pattern.compile("(?:%s)(?:\\s*\\.\\s*(?:%s))*+".formatted(NAME, NAME));

  private final String text;
  private String syntax = "";
  private int position;

  public StatementText(String text) {
    this.text = text;
  }

  /** Takes the words that start a statement, if they are there. An error then shows its syntax. */
  public boolean begins(String words, String rest) {
    syntax = words + " " + rest;
    return accept(words);
  }

  /** Takes all of those words or signs, or nothing. */
  public boolean accept(String words) {
    int start = position;
    for (String word : words.split(" ", -1)) {
      skipGap();
      int end = position + word.length();
      boolean runsOn =
          Character.isLetter(word.charAt(0))
              && end < text.length()
              && Character.isJavaIdentifierPart(text.charAt(end));
      if (runsOn || !text.regionMatches(true, position, word, 0, word.length())) {
        position = start;
        return false;
      }
      position = end;
    }
    return true;
  }

  public void expect(String words) {
    if (!accept(words)) {
      throw error(words);
    }
  }

  public String identifier() {
    String name = take(IDENTIFIER, "a name");
    return name.startsWith("`") ? name.substring(1, name.length() - 1).replace("``", "`") : name;
  }

  /** As it was typed, for Spark to resolve. */
  public String table() {
    return take(TABLE, "a table");
  }

  public String rest() {
    String rest = text.substring(position);
    position = text.length();
    return rest;
  }

  public boolean atEnd() {
    while (accept(";")) {
      // Spark takes any number of them.
    }
    skipGap();
    return position == text.length();
  }

  public IllegalArgumentException error(String wanted) {
    skipGap();
    return new IllegalArgumentException(
        "Expected %s at '%s'. The syntax is: %s"
            .formatted(
                wanted, text.substring(position, Math.min(text.length(), position + 40)), syntax));
  }

  private String take(Pattern pattern, String wanted) {
    skipGap();
    Matcher match = pattern.matcher(text).region(position, text.length());
    if (!match.lookingAt()) {
      throw error(wanted);
    }
    position = match.end();
    return match.group();
  }

  private void skipGap() {
    Matcher gap = GAP.matcher(text).region(position, text.length());
    if (gap.lookingAt()) {
      position = gap.end();
    }
  }
}
