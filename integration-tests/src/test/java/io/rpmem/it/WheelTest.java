package io.rpmem.it;

import io.rpmem.it.launch.Drivers;
import io.rpmem.it.launch.Heavy;
import io.rpmem.it.launch.OnSpark;
import io.rpmem.it.launch.Slow;
import io.rpmem.it.launch.SparkInstall;
import io.rpmem.it.manual.Step;
import io.rpmem.it.manual.Terminal;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The Python package, as pip builds it from the checkout's last commit. */
@OnSpark
@Heavy
@Slow
@Order(82)
class WheelTest {
  @Test
  void oneCallConfiguresASession(Drivers drivers, @TempDir Path elsewhere) throws Exception {
    String job = SparkInstall.resource("wheel_job.py").toString();

    new Terminal(drivers.spark(), "wheel", elsewhere)
        .run(
            elsewhere,
            List.of(
                Step.of(
                    """
                    python3 -m venv venv && source venv/bin/activate
                    pip install pyspark 'git+file://%s'
                    pip show -f rpmem-shuffle
                    cat venv/lib/*/site-packages/rpmem_shuffle-*/WHEEL
                    echo >empty && jar -cf users.jar empty
                    """
                        .formatted(Terminal.CHECKOUT),
                    "rpmem_shuffle/py.typed",
                    "Tag: py3-none-linux_"),
                Step.of("python " + job + " # calls rpmem_shuffle.session()", "all held"),
                Step.of("spark-submit --jars users.jar " + job, "all held")));
  }
}
