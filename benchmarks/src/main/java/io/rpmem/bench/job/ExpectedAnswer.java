package io.rpmem.bench.job;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.rpmem.bench.tpc.Answer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Optional;

/** The answer that a query gave when it first ran, which was on stock Spark. */
final class ExpectedAnswer {
  private static final ObjectMapper JSON = new ObjectMapper();

  private final Path file;
  private final Answer expected;

  ExpectedAnswer(Path file) throws IOException {
    this.file = file;
    expected = Files.exists(file) ? JSON.readValue(file.toFile(), Answer.class) : null;
  }

  /** Keeps the answer if there is none yet. */
  void check(Answer answer) throws IOException {
    if (expected == null) {
      Path partial =
          Files.createTempFile(Files.createDirectories(file.getParent()), "", ".partial");
      JSON.writeValue(partial.toFile(), answer);
      Files.move(partial, file, StandardCopyOption.ATOMIC_MOVE);
      return;
    }
    Optional<String> difference = answer.differenceFrom(expected);
    if (difference.isPresent()) {
      throw new WrongAnswerException(difference.get());
    }
  }
}
