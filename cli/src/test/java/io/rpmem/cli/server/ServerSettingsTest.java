package io.rpmem.cli.server;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.rpmem.cli.Run;
import io.rpmem.server.clientdata.ClientData;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import picocli.CommandLine;

class ServerSettingsTest {
  @TempDir private Path folder;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          pool-size=8g                          | {--pool-size=8589934592}
          \ufeffPOOL_SIZE\t8 G                  | {--pool-size=8589934592}
          poolSize:\u00a0\u201c8GiB\u201d ; big | {--pool-size=8589934592}
          --pool.size '8g'# big                 | {--pool-size=8589934592}
          pool-dir = /a b, "/c #d" ,/e#f,       | {--pool-dir=[/a b, /c #d, /e#f]}
          pool-dir = "/a, /b" # c, d            | {--pool-dir=[/a, /b]}
          pool-dir = /it's                      | {--pool-dir=[/it's]}
          insecure = Yes                        | {--insecure=true}
          insecure = OFF                        | {--insecure=false}
          host = [::1]                          | {--host=::1}
          fabric-ports = 7500 - 7599            | {--fabric-ports=PortRange[first=7500, last=7599]}
          zookeeper = zk://a:1, b:2/p           | {--zookeeper=zk://a:1,b:2/p}
          ; port = 1                            | {}
          """)
  void readsALineAsPeopleTypeIt(String line, String values) throws IOException {
    assertThat(read(line + "\r\n")).hasToString(values);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          pool-szie = 8g        | The nearest is pool-size
          zk = zk://a/p         | The nearest is zookeeper
          PORT = 2              | port is also on line 1
          pool-size = lots      | 'lots' is not a size
          pool-size = 1,5g      | '1,5g' is not a size
          pool-size = # unknown | pool-size has no value
          pool-dir = /a, ~/b    | start with /
          pool-dir = "/a        | quotes
          insecure = maybe      | true or false
          host = a:1            | --port
          fabric-ports = 9-8    | a rising range
          zookeeper = a:2181    | zk://HOST:PORT/PATH
          [server]              | is not KEY = VALUE
          """)
  void aMistakeIsNamedWithItsLine(String line, String complaint) throws IOException {
    Path conf = Files.writeString(folder.resolve("conf"), "port = 1\n\n" + line);
    Run run = new Run("server", "--conf", conf.toString());
    assertThat(run.status()).isEqualTo(2);
    assertThat(run.err()).contains("line 3", complaint).doesNotContain("Exception");
  }

  @Test
  void aFileThatIsNoConfIsRefused() throws IOException {
    Path wide = Files.writeString(folder.resolve("wide"), "port = 1", UTF_16);
    Path unmarked = Files.writeString(folder.resolve("unmarked"), "port = 1", UTF_16LE);
    Path big = Files.writeString(folder.resolve("big"), "#".repeat(70_000));
    Map.of(wide, "UTF-8", unmarked, "UTF-8", big, "64 KiB", folder.resolve("none"), "No such file")
        .forEach(
            (file, complaint) ->
                assertThatIllegalArgumentException()
                    .isThrownBy(() -> ConfFile.read(file))
                    .withMessageContainingAll(file.toString(), complaint));
  }

  @Test
  void theTemplateShowsEveryKeyButInsecure() throws IOException {
    String template = Files.readString(Path.of("../conf/server.conf.template"));
    assertThat(read(template.replaceAll("(?m)^# ([a-z-]+ = )", "$1") + "insecure = no").keySet())
        .isEqualTo(new CommandLine(new ServerOptions()).getCommandSpec().optionsMap().keySet());
  }

  @Test
  void theDefaultOverflowFolderIsAPrivateStateFolderOnDisk() throws IOException {
    String disk = Files.createTempDirectory(Path.of("target"), "state").toAbsolutePath().toString();

    Path own = DefaultOverflow.in(Map.of("HOME", disk, "XDG_STATE_HOME", "relative"));

    assertThat(own).isEqualTo(Path.of(disk, ".local/state/rpmem/overflow"));
    assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(own)))
        .isEqualTo("rwx------");
    assertThat(DefaultOverflow.in(Map.of("HOME", "/dev/shm", "XDG_STATE_HOME", disk)))
        .isEqualTo(Path.of(disk, "rpmem/overflow"));
    assertThat(DefaultOverflow.in(Map.of("STATE_DIRECTORY", disk + ":/b", "XDG_STATE_HOME", disk)))
        .isEqualTo(Path.of(disk, "overflow"));
    assertThatIOException()
        .isThrownBy(() -> DefaultOverflow.in(Map.of("HOME", "/dev/shm")))
        .withMessageContainingAll("on a disk", "--overflow-dir");
  }

  @Test
  void overflowIsTakenOnlyFromAPrivateFolderOfThisUser() throws IOException {
    assertThat(DefaultOverflow.former(folder)).isEmpty();
    Path own = folder.resolve("rpmem-" + Files.getAttribute(folder, "unix:uid"));
    Files.createDirectory(own);
    Files.setPosixFilePermissions(own, PosixFilePermissions.fromString("rwx------"));
    assertThat(DefaultOverflow.former(folder)).contains(own);

    Files.createSymbolicLink(own, Files.move(own, folder.resolve("elsewhere")));
    assertThat(DefaultOverflow.former(folder)).isEmpty();
    Files.delete(own);
    Files.createDirectory(own);
    Files.setPosixFilePermissions(own, PosixFilePermissions.fromString("rwxrwxrwx"));
    assertThat(DefaultOverflow.former(folder)).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "--host=127.0.0.1, true, TRIAL",
    "--host=127.0.0.1, false, AUTO",
    "--host=0.0.0.0, true, AUTO",
    "--client-data=auto, true, AUTO",
    "--client-data=Accept, false, ACCEPT"
  })
  void onlyATrialOnOneMachineTakesClientDataOnAnyMediumUnasked(
      String flag, boolean typedPool, ClientData expected) {
    assertThat(CommandLine.populateCommand(new ServerOptions(), flag).clientData(typedPool))
        .isEqualTo(expected);
  }

  private Map<String, Object> read(String text) throws IOException {
    return ConfFile.read(Files.writeString(folder.resolve("conf"), text)).values();
  }
}
