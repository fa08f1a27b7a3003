package io.rpmem.testkit;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * SeaweedFS on loopback, with one bucket. {@code need_s3} in scripts/lib/setup.sh installs it and
 * Hadoop's connector, and names them in the environment.
 */
public final class S3Server extends Service {
  public static final String BUCKET = "s3a://data";

  /** The access key of a user who may list the bucket, and may not read it. */
  public static final String LISTER = "lister";

  private static final String OWNER = "owner";
  private static final String SECRET = "only-for-this-server";
  private static final HttpClient HTTP =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  public final int port;

  private final int filerPort;

  /** Returns once it serves. Its data is in that folder. */
  public S3Server(Path folder) throws IOException {
    this(folder, IntStream.generate(Service::freePort).distinct().limit(8).toArray());
  }

  private S3Server(Path folder, int[] ports) throws IOException {
    super(command(folder, ports), "127.0.0.1", ports[0], folder.resolve("weed.log"));
    port = ports[0];
    filerPort = ports[2];
    String identity =
        """
        {"name": "%1$s", "credentials": [{"accessKey": "%1$s", "secretKey": "%2$s"}], "actions": [%3$s]}\
        """;
    Files.writeString(
        folder.resolve("s3.json"),
        "{\"identities\": [%s, %s]}"
            .formatted(
                identity.formatted(OWNER, SECRET, "\"Admin\""),
                identity.formatted(LISTER, SECRET, "\"List\"")));
    start();
    put("created", BodyPublishers.ofString("."));
  }

  /** Hadoop's connector and its libraries, or null if they are not installed. */
  public static String classPath() {
    return System.getenv("RPMEM_S3_JARS");
  }

  /** Spark's settings for this server behind that port. They leave S3A nothing to look for. */
  public static Map<String, String> settings(int port) {
    Map<String, String> settings = new TreeMap<>();
    Map.of(
            "endpoint", "http://127.0.0.1:" + port,
            "endpoint.region", "us-east-1",
            "path.style.access", "true",
            "connection.ssl.enabled", "false",
            "aws.credentials.provider", "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
            "access.key", OWNER,
            "secret.key", SECRET)
        .forEach((key, value) -> settings.put("spark.hadoop.fs.s3a." + key, value));
    return settings;
  }

  /** Copies a folder's Parquet files under that key. */
  public void upload(Path folder, String key) throws IOException {
    try (Stream<Path> files = Files.walk(folder)) {
      for (Path file : files.filter(each -> each.toString().endsWith(".parquet")).toList()) {
        put(key + "/" + folder.relativize(file), BodyPublishers.ofFile(file));
      }
    }
  }

  private void put(String key, HttpRequest.BodyPublisher body) throws IOException {
    URI uri = URI.create("http://127.0.0.1:" + filerPort + "/buckets/data/" + key);
    try {
      var reply = HTTP.send(HttpRequest.newBuilder(uri).PUT(body).build(), BodyHandlers.ofString());
      if (reply.statusCode() / 100 != 2) {
        throw new IOException("%s was refused: %s. See %s".formatted(uri, reply.body(), log()));
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("while " + uri + " was sent");
    }
  }

  private static List<String> command(Path folder, int[] ports) {
    List<String> line =
        new ArrayList<>(
            List.of(
                System.getenv("RPMEM_WEED"),
                "-logtostderr",
                "server",
                "-dir=" + folder,
                "-ip=127.0.0.1",
                "-ip.bind=127.0.0.1",
                "-master.telemetry=false",
                "-master.peers=none",
                "-master.volumeSizeLimitMB=512",
                "-volume.max=100",
                "-s3",
                "-s3.config=" + folder.resolve("s3.json"),
                "-s3.port.iceberg=0"));
    int next = 0;
    for (String part : List.of("s3", "filer", "master", "volume")) {
      line.add("-%s.port=%d".formatted(part, ports[next++]));
      line.add("-%s.port.grpc=%d".formatted(part, ports[next++]));
    }
    return line;
  }
}
