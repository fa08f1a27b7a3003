package io.rpmem.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.rpmem.client.RpmemClient;
import io.rpmem.client.cluster.Access;
import io.rpmem.client.cluster.Application;
import io.rpmem.client.read.RetryPolicy;
import io.rpmem.client.store.ClientConfig;
import io.rpmem.client.store.StoreClient;
import io.rpmem.format.Kind;
import io.rpmem.testkit.Child;
import io.rpmem.transport.PortRange;
import io.rpmem.transport.TransportConfig;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** One server process with {@code --metrics-port}, and the files in conf/ that go with it. */
class MonitoringTest {
  private static final Path ALERTS = Path.of("../conf/prometheus-alerts.yml");
  private static final Path DASHBOARD = Path.of("../conf/grafana-dashboard.json");
  private static final Pattern METRIC = Pattern.compile("\\b(rpmem|process|jvm)_[a-z_]*[a-z]\\b");
  private static final String NAME = "caf\u00e9 \"} 1\nrpmem_forged{a=\"\\";
  private static final HttpClient HTTP = HttpClient.newHttpClient();

  @TempDir private static Path folder;
  private static Dist dist;
  private static Path secret;
  private static String address;
  private static String metricsPort;
  private static RpmemClient client;

  @BeforeAll
  static void startAServerAndWriteToIt() throws Exception {
    dist = new Dist(folder);
    secret = Files.writeString(folder.resolve("secret"), "0123456789abcdef0123456789abcdef\n");
    Path conf = Files.writeString(folder.resolve("server.conf"), "Metrics_Port = 0\r\n");
    Child server = server("a", "--conf=" + conf);
    address = server.awaitOutput("ready at (\\S+): .*\n");
    metricsPort = server.awaitOutput("metrics-port=(\\d+)\n");
    client =
        RpmemClient.builder(address, NAME)
            .secretFile(secret)
            .token("t")
            .provider("tcp")
            .replicas(1)
            .connect();
    client.put("key", new byte[100_000]);
    cacheAnObject();
  }

  private static void cacheAnObject() throws IOException {
    Duration timeout = Duration.ofSeconds(30);
    var transport = new TransportConfig("tcp", "127.0.0.1", List.of("lo"), PortRange.ANY, timeout);
    try (var stores = new StoreClient(new ClientConfig(transport, false, 0, RetryPolicy.NONE));
        var store =
            stores.cache(
                new Application("input-cache/hot", UUID.randomUUID(), "", Duration.ofDays(1)),
                address,
                new Access(Optional.of(secret), timeout, timeout));
        var object = store.cached(Kind.CACHED.group(1)).create(1, NAME.getBytes(UTF_8), 1)) {
      object.commit();
    }
  }

  @AfterAll
  static void stop() {
    dist.close();
    client.close();
  }

  @Test
  void metricsSayWhatIsStoredAndANameStaysText() throws Exception {
    String label = "{application=\"caf\u00e9 \\\"} 1\\nrpmem_forged{a=\\\"\\\\\"}";

    assertThat(value("rpmem_pool_size_bytes")).isEqualTo(32 << 20);
    assertThat(value("rpmem_written_bytes_total")).isBetween(100_000.0, 200_000.0);
    assertThat(value("rpmem_application_pool_used_bytes" + label))
        .isEqualTo(value("rpmem_pool_used_bytes"))
        .isGreaterThan(100_000);
    assertThat(served()).doesNotContain("rpmem_forged");
  }

  @Test
  void aCachedTableIsInTheMetricsAndTheStatusAsText() throws Exception {
    assertThat(get("/metrics").body())
        .containsPattern(
            "rpmem_cache_misses_total\\{application=\"input-cache/hot\",table=\"caf.*} 1");
    assertThat(new Run("status", "--servers=" + address, "--secret-file=" + secret).out())
        .containsPattern(
            "CACHED +HITS +MISSES +EVICTIONS +APPLICATION +TABLE\n"
                + "0 B +0 +1 +0 +input-cache/hot +caf")
        .doesNotContain("\nrpmem_forged");
  }

  @Test
  void healthFailsWhileNoNewClientCanGetIn() throws Exception {
    awaitHealth(200);
    Path away = Files.move(secret, folder.resolve("away"));
    try {
      assertThat(awaitHealth(503)).contains("--secret-file").doesNotContain("spark.");
      assertThat(value("rpmem_healthy")).isZero();
    } finally {
      Files.move(away, secret);
    }
    awaitHealth(200);
    assertThat(value("rpmem_healthy")).isOne();
    assertThat(get("/-/healthy").statusCode()).isEqualTo(404);
  }

  @Test
  void aTakenPortIsNamed() throws Exception {
    Child second = server("b", "--metrics-port=" + metricsPort);

    assertThat(second.status()).isEqualTo(1);
    assertThat(second.err()).contains(metricsPort, "change --metrics-port");
  }

  @Test
  void theDashboardAndTheAlertsNameOnlyMetricsThatAreServed() throws Exception {
    assertThat(namedIn(DASHBOARD)).isNotEmpty().isSubsetOf(served());
    assertThat(namedIn(ALERTS)).isNotEmpty().isSubsetOf(served());
  }

  @Test
  void theManualListsEveryMetricOfOurs() throws Exception {
    Predicate<String> ours = name -> name.startsWith("rpmem_");

    assertThat(namedIn(Path.of("../docs/monitoring.md")).stream().filter(ours).distinct())
        .containsExactlyInAnyOrderElementsOf(served().stream().filter(ours).toList());
  }

  @Test
  void promtoolAcceptsTheMetricsTheAlertsAndTheDashboardsQueries() throws Exception {
    assumeTrue(
        Stream.of(System.getenv("PATH").split(":", -1))
            .anyMatch(place -> Files.isExecutable(Path.of(place, "promtool"))),
        "promtool is not on the PATH. `scripts/test unit` installs it.");
    Path scrape = Files.writeString(folder.resolve("scrape"), get("/metrics").body());
    Path queries = Files.writeString(folder.resolve("queries.yml"), dashboardAsRules());

    promtool(new ProcessBuilder("promtool", "check", "metrics").redirectInput(scrape.toFile()));
    promtool(
        new ProcessBuilder("promtool", "check", "rules", ALERTS.toString(), queries.toString()));
    promtool(new ProcessBuilder("promtool", "test", "rules", "src/test/resources/alerts-test.yml"));
  }

  private static Child server(String name, String flag) throws IOException {
    return dist.run(
        "rpmem",
        "server",
        "--pool-dir=" + folder.resolve(name),
        "--overflow-dir=" + folder.resolve(name + "-overflow"),
        "--pool-size=32m",
        "--port=0",
        "--provider=tcp",
        "--secret-file=" + secret,
        flag);
  }

  private static HttpResponse<String> get(String route) throws Exception {
    URI uri = URI.create("http://127.0.0.1:" + metricsPort + route);
    return HTTP.send(
        HttpRequest.newBuilder(uri).timeout(Duration.ofSeconds(30)).build(),
        HttpResponse.BodyHandlers.ofString());
  }

  private static String awaitHealth(int status) throws Exception {
    HttpResponse<String> response = get("/health");
    for (int tries = 0; tries < 300 && response.statusCode() != status; tries++) {
      Thread.sleep(100);
      response = get("/health");
    }
    assertThat(response.statusCode()).as(response.body()).isEqualTo(status);
    return response.body();
  }

  private static double value(String series) throws Exception {
    String scrape = get("/metrics").body();
    Matcher line = Pattern.compile("(?m)^" + Pattern.quote(series) + " (\\S+)$").matcher(scrape);
    assertThat(line.find()).as("%s is in:%n%s", series, scrape).isTrue();
    return Double.parseDouble(line.group(1));
  }

  private static Set<String> served() throws Exception {
    return get("/metrics")
        .body()
        .lines()
        .filter(line -> !line.startsWith("#"))
        .map(line -> line.replaceFirst("[{ ].*", ""))
        .collect(toSet());
  }

  private static List<String> namedIn(Path file) throws IOException {
    return METRIC.matcher(Files.readString(file)).results().map(MatchResult::group).toList();
  }

  /** A JSON string is a YAML string too. */
  private static String dashboardAsRules() throws IOException {
    StringBuilder rules = new StringBuilder("groups:\n- name: dashboard\n  rules:\n");
    int count = 0;
    JsonNode dashboard = new ObjectMapper().readTree(Files.readString(DASHBOARD));
    for (JsonNode panel : dashboard.get("panels")) {
      for (JsonNode target : panel.get("targets")) {
        String query = target.get("expr").toString();
        rules.append(
            "  - record: query_%d\n    expr: %s\n"
                .formatted(count++, query.replace("$__rate_interval", "1m")));
      }
    }
    return rules.toString();
  }

  private static void promtool(ProcessBuilder command) throws Exception {
    try (Child run = new Child(folder, command)) {
      assertThat(run.status()).as(run.out() + run.err()).isZero();
    }
  }
}
