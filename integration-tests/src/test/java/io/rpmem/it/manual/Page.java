package io.rpmem.it.manual;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The commands of a Markdown page. It refuses a page that has a command which it would not run. */
public record Page(List<Step> steps) {
  private static final Pattern PART =
      Pattern.compile(
          "^#+ (?<heading>[^\n]*)"
              + "|^ *(?<fence>```|~~~)(?<language>[^\n]*)\n(?<block>.*?)^ *\\k<fence>"
              + "|`(?<span>[^`]+)`"
              + "|(?<=\n\n)(?<indented> {4}[^\n]*)",
          Pattern.MULTILINE | Pattern.DOTALL);
  private static final Pattern COMMAND =
      Pattern.compile(
          "scripts/.*|(\\S*bin/)\\S+.*|(rpmem|spark-|pip|python|git|mvn|tar|apt|dnf|sudo|helm|docker)\\S* .*");

  public static Page read(Path file) throws IOException {
    return parse(Files.readString(file));
  }

  public static Page parse(String markdown) {
    List<Step> steps = new ArrayList<>();
    List<String> mentioned = new ArrayList<>();
    String section = "";
    for (Matcher part = PART.matcher(markdown); part.find(); ) {
      assertThat(part.group("indented")).as("a block with no fence").isNull();
      String block = part.group("block");
      if (part.group("heading") != null) {
        section = part.group("heading");
      } else if (block == null) {
        mentioned.add(part.group("span").replaceAll("\\s+", " "));
      } else {
        switch (part.group("language")) {
          case "sh" -> steps.add(new Step(section, block, List.of()));
          case "python" ->
              steps.add(new Step(section, "python - <<'PYTHON'\n" + block + "PYTHON\n", List.of()));
          case "text" -> {
            Step last = steps.remove(steps.size() - 1);
            steps.add(new Step(last.section(), last.commands(), block.lines().toList()));
          }
          default -> throw new AssertionError("not a block of sh, python or text: " + block);
        }
      }
    }
    assertThat(mentioned)
        .filteredOn(COMMAND.asMatchPredicate())
        .as("commands in the text that no block runs")
        .allMatch(command -> steps.stream().anyMatch(step -> step.commands().contains(command)));
    return new Page(steps);
  }

  public Page without(String... sections) {
    assertThat(steps).extracting(Step::section).contains(sections);
    return new Page(steps.stream().filter(s -> !List.of(sections).contains(s.section())).toList());
  }
}
