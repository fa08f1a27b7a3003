package io.rpmem.cli.advise;

import io.rpmem.cli.eventlog.Event;
import io.rpmem.cli.eventlog.EventLog;
import io.rpmem.cli.eventlog.LogReader;
import io.rpmem.cli.eventlog.ProblemListener;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/** Sums one log's events by job and in all. It keeps no task, and no job that has ended. */
public final class Analysis {
  /** Spark drops events under load. The oldest job is then ended without its event. */
  private static final int MAX_OPEN_JOBS = 10_000;

  private static final int MAX_QUERIES = 1000;
  private static final int MAX_TABLES = 100_000;
  private static final int MAX_NAME_CODE_POINTS = 200;

  /** {@code rescans} is whether it scans tables, and earlier queries have scanned them all. */
  private record Query(String name, boolean rescans) {}

  private static final class OpenJob {
    final Map<Integer, Integer> rddOfStage = new HashMap<>();
    int id;
    int lastStage = -1;
    String name;
    long start;
    boolean rescans;
    TaskTotals work = TaskTotals.NONE;
  }

  private final Consumer<JobCost> ended;
  private final ShuffleTracker shuffles = new ShuffleTracker();
  private final Map<Integer, OpenJob> open = new LinkedHashMap<>();
  // A stage that several jobs wait for counts for the oldest.
  private final Map<Integer, Set<OpenJob>> jobsOfStage = new HashMap<>();
  private final Map<String, Query> queries = new LinkedHashMap<>();
  private final Set<Integer> scannedTables = new HashSet<>();
  private Event.ApplicationStart application = new Event.ApplicationStart(null, null, null, 0);
  private String version;
  private String manager = "sort";
  private boolean anyEvent;
  private boolean finished;
  private long start = Long.MAX_VALUE;
  private long end;
  private long jobs;
  private TaskTotals work = TaskTotals.NONE;

  private Analysis(Consumer<JobCost> ended) {
    this.ended = ended;
  }

  /** Hands over each job as it ends. Returns nothing if the log has no event. */
  public static Optional<ApplicationCost> of(
      EventLog log, ProblemListener problems, Consumer<JobCost> jobs) {
    var analysis = new Analysis(jobs);
    boolean intact = LogReader.read(log, problems, analysis::take);
    if (intact && !analysis.finished && !log.inProgress()) {
      problems.report(
          log.path(), analysis.anyEvent ? "ends before its application does" : "is empty");
    }
    return analysis.anyEvent ? Optional.of(analysis.conclude(log, intact)) : Optional.empty();
  }

  private void take(Event event) {
    anyEvent = true;
    if (event instanceof Event.TaskEnd task) {
      endTask(task);
    } else if (event instanceof Event.JobStart job) {
      startJob(job);
    } else if (event instanceof Event.JobEnd job && open.containsKey(job.id())) {
      seen(job.time());
      endJob(open.get(job.id()), true, job.time());
    } else if (event instanceof Event.QueryStart query && query.executionId() != null) {
      startQuery(query);
    } else if (event instanceof Event.LogStart log) {
      version = shortened(log.version());
    } else if (event instanceof Event.Environment it && it.settings().manager() != null) {
      manager = shortened(it.settings().manager());
    } else if (event instanceof Event.ApplicationStart started) {
      application = started;
      seen(started.time());
    } else if (event instanceof Event.ApplicationEnd stopped) {
      finished = true;
      seen(stopped.time());
    }
  }

  private void startQuery(Event.QueryStart query) {
    Set<Integer> tables = query.scans() == null ? Set.of() : query.scans().tables();
    boolean rescans = !tables.isEmpty() && scannedTables.containsAll(tables);
    if (scannedTables.size() < MAX_TABLES) {
      scannedTables.addAll(tables);
    }
    queries.put(shortened(query.executionId()), new Query(shortened(query.description()), rescans));
    if (queries.size() > MAX_QUERIES) {
      queries.remove(queries.keySet().iterator().next());
    }
  }

  private void startJob(Event.JobStart event) {
    seen(event.time());
    if (open.containsKey(event.id())) {
      return;
    }
    if (open.size() == MAX_OPEN_JOBS) {
      endJob(open.values().iterator().next(), false, end);
    }
    var job = new OpenJob();
    job.id = event.id();
    job.start = event.time();
    for (Event.Stage stage : event.stages()) {
      job.rddOfStage.put(
          stage.id(), stage.rdds().isEmpty() ? ShuffleTracker.NO_RDD : stage.rdds().get(0).id());
      jobsOfStage.computeIfAbsent(stage.id(), id -> new LinkedHashSet<>()).add(job);
      if (stage.id() > job.lastStage) {
        job.lastStage = stage.id();
        job.name = shortened(stage.name());
      }
    }
    Event.Labels labels = event.labels();
    if (labels != null) {
      Query query = queries.getOrDefault(labels.query(), new Query(job.name, false));
      // The names of a query's stages say nothing to its author.
      job.name = labels.description() != null ? shortened(labels.description()) : query.name;
      job.rescans = query.rescans;
    }
    open.put(job.id, job);
  }

  private void endTask(Event.TaskEnd task) {
    seen(task.attempt().time());
    if (task.metrics() == null) {
      return;
    }
    // An attempt may end after its job, and then counts only for the application.
    Set<OpenJob> waiting = jobsOfStage.get(task.stage());
    OpenJob job = waiting == null ? null : waiting.iterator().next();
    TaskTotals done =
        TaskTotals.of(task, !ApplicationCost.isOurs(manager), job != null && job.rescans);
    work = work.plus(done);
    if (job != null) {
      job.work = job.work.plus(done);
      if (!task.isMap()) {
        // It writes no shuffle, though its RDD may be one that an earlier job shuffled.
        job.rddOfStage.put(task.stage(), ShuffleTracker.NO_RDD);
      }
    }
    if (task.isMap() && task.succeeded()) {
      shuffles.write(task, job == null ? ShuffleTracker.NO_RDD : job.rddOfStage.get(task.stage()));
    }
  }

  private void endJob(OpenJob job, boolean byItsEvent, long time) {
    open.remove(job.id);
    for (int stage : job.rddOfStage.keySet()) {
      jobsOfStage.get(stage).remove(job);
      jobsOfStage.remove(stage, Set.of());
    }
    jobs++;
    long millis = Math.max(0, time - job.start);
    ended.accept(
        new JobCost(job.id, job.name, byItsEvent, millis, job.work, shuffles.use(job.rddOfStage)));
  }

  private ApplicationCost conclude(EventLog log, boolean intact) {
    List.copyOf(open.values()).forEach(job -> endJob(job, false, end));
    boolean running = log.inProgress() && !finished;
    String state =
        !intact || !(finished || running) ? "damaged" : running ? "in progress" : "finished";
    return new ApplicationCost(
        log,
        shortened(application.id()),
        shortened(application.attempt()),
        shortened(application.name()),
        version,
        manager,
        state,
        Math.min(start, end),
        end,
        jobs,
        work,
        shuffles.peak());
  }

  private void seen(long time) {
    if (time > 0) {
      start = Math.min(start, time);
      end = Math.max(end, time);
    }
  }

  private static String shortened(String text) {
    if (text == null) {
      return null;
    }
    int[] kept = text.codePoints().limit(MAX_NAME_CODE_POINTS).toArray();
    return new String(kept, 0, kept.length);
  }
}
