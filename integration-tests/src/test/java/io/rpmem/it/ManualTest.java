package io.rpmem.it;

import static io.rpmem.it.manual.Terminal.CHECKOUT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.rpmem.it.launch.Drivers;
import io.rpmem.it.launch.Heavy;
import io.rpmem.it.launch.OnSpark;
import io.rpmem.it.launch.Slow;
import io.rpmem.it.launch.SparkInstall;
import io.rpmem.it.manual.Page;
import io.rpmem.it.manual.Step;
import io.rpmem.it.manual.Terminal;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The commands of the README and Getting started, taken from those pages. */
@OnSpark
@Heavy
@Order(81)
class ManualTest {
  private static final String GETTING_STARTED = "docs/getting-started.md";

  private final SparkInstall spark;
  @TempDir private Path elsewhere;

  ManualTest(Drivers drivers) {
    spark = drivers.spark();
  }

  /** The section with the server runs a job from the tarball too. */
  @Test
  @Slow
  void theTarballTheMavenArtifactAndTheWheelEachRunAJob() throws Exception {
    Page page = Page.read(CHECKOUT.resolve(GETTING_STARTED));

    terminal("packages")
        .run(CHECKOUT, page.without("Run a job", "Compare with stock Spark").steps());
  }

  @Slow
  @Test
  void thePagesWorkInAFreshClone() throws Exception {
    Terminal terminal = terminal("readme");
    Path clone = terminal.freshClone();

    terminal.run(clone, Page.read(clone.resolve("README.md")).steps());
    for (String page : List.of("input-cache", "cache", "file-systems")) {
      String text = Files.readString(clone.resolve("docs/" + page + ".md"));
      String example = text.split("\n\\[Performance", 2)[0];
      terminal("page-" + page).run(clone, Page.parse(example).steps());
    }
    terminal("getting-started").run(clone, Page.read(clone.resolve(GETTING_STARTED)).steps());
  }

  @Test
  void theReadmeHasNoCommandThatWouldNotBeRun() throws IOException {
    assertThat(Page.read(CHECKOUT.resolve("README.md")).steps()).isNotEmpty();

    for (String hidden : List.of("Run `rpmem drain`.", "```bash\nls\n```", "Run:\n\n    ls\n")) {
      assertThatThrownBy(() -> Page.parse(hidden), hidden).isInstanceOf(AssertionError.class);
    }
  }

  @Test
  void aCommandThatFailsOrPrintsSomethingElseFailsTheTest() {
    assertThatThrownBy(() -> type(Step.of("false\ntrue")))
        .isInstanceOf(IOException.class)
        .hasMessageContaining("Exit status 1");
    assertThatThrownBy(() -> type(Step.of("echo one", "two"))).isInstanceOf(AssertionError.class);
  }

  private void type(Step step) throws Exception {
    new Terminal(spark, "wrong", elsewhere).run(elsewhere, List.of(step));
  }

  private Terminal terminal(String name) throws IOException {
    assumeTrue(spark.isAtLeast("4"), "the pages' commands are for Spark 4");
    return new Terminal(spark, name, elsewhere);
  }
}
