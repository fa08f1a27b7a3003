// The transport's baseline: a bare fi_read loop between two processes, on the tcp provider and
// loopback. Prints bytes per second. The sizes and the pattern match ServedRegion.java and
// TransportComparison.java.
#include <err.h>
#include <netinet/in.h>
#include <rdma/fabric.h>
#include <rdma/fi_cm.h>
#include <rdma/fi_errno.h>
#include <rdma/fi_rma.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define READ_BYTES (1L << 20)
#define REGION_BYTES (256 * READ_BYTES)
#define WORD_BYTES ((long)sizeof(long))
#define DEPTH 16
#define WARM_UP_READS 1536
#define TIMED_READS 3072
#define KEY 7
#define DEADLINE_SECONDS 60

#define CHECK(call) check(#call, (call))

struct link {
  struct fid_fabric* fabric;
  struct fid_domain* domain;
  struct fid_eq* events;
  struct fid_cq* completions;
  struct fid_ep* endpoint;
  bool spin;
};

static long check(const char* call, long result) {
  if (result < 0) errx(1, "%s: %s", call, fi_strerror((int)-result));
  return result;
}

static double now_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static long* allocate(long bytes) {
  void* memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) err(1, "mmap");
  madvise(memory, bytes, MADV_HUGEPAGE);  // As RawMemory.allocate does.
  return memory;
}

static struct fi_info* open_domain(struct link* link, uint64_t flags) {
  struct fi_info* hints = fi_allocinfo();
  if (hints == NULL) errx(1, "fi_allocinfo failed");
  hints->caps = FI_MSG | FI_RMA;
  hints->addr_format = FI_SOCKADDR_IN;
  hints->ep_attr->type = FI_EP_MSG;
  hints->fabric_attr->prov_name = strdup("tcp");
  hints->domain_attr->threading = FI_THREAD_DOMAIN;
  struct fi_info* info;
  CHECK(fi_getinfo(FI_VERSION(1, 9), "127.0.0.1", "0", flags, hints, &info));
  fi_freeinfo(hints);

  struct fi_eq_attr events = {.wait_obj = FI_WAIT_UNSPEC};
  struct fi_cq_attr completions = {.format = FI_CQ_FORMAT_CONTEXT,
                                   .wait_obj = link->spin ? FI_WAIT_NONE : FI_WAIT_UNSPEC};
  CHECK(fi_fabric(info->fabric_attr, &link->fabric, NULL));
  CHECK(fi_eq_open(link->fabric, &events, &link->events, NULL));
  CHECK(fi_domain(link->fabric, info, &link->domain, NULL));
  CHECK(fi_cq_open(link->domain, &completions, &link->completions, NULL));
  return info;
}

static void open_endpoint(struct link* link, struct fi_info* info) {
  CHECK(fi_endpoint(link->domain, info, &link->endpoint, NULL));
  CHECK(fi_ep_bind(link->endpoint, &link->events->fid, 0));
  CHECK(fi_ep_bind(link->endpoint, &link->completions->fid, FI_TRANSMIT | FI_RECV));
  CHECK(fi_enable(link->endpoint));
}

static struct fi_info* await_event(struct link* link, uint32_t expected) {
  uint32_t event;
  struct fi_eq_cm_entry entry;
  CHECK(fi_eq_sread(link->events, &event, &entry, sizeof entry, DEADLINE_SECONDS * 1000, 0));
  if (event != expected) errx(1, "connection event %u, expected %u", event, expected);
  return entry.info;
}

// Drives the provider, and returns how many reads ended.
static long progress(struct link* link) {
  struct fi_cq_entry entries[DEPTH];
  long ended = link->spin ? fi_cq_read(link->completions, entries, DEPTH)
                          : fi_cq_sread(link->completions, entries, DEPTH, NULL, -1);
  return ended == -FI_EAGAIN || ended == -FI_EINTR ? 0 : check("reading completions", ended);
}

static _Noreturn void serve(struct link* link, int address_pipe) {
  struct fi_info* info = open_domain(link, FI_SOURCE);
  long* region = allocate(REGION_BYTES);
  for (long at = 0; at < REGION_BYTES; at += WORD_BYTES) region[at / WORD_BYTES] = ~at;
  struct fid_mr* mr;
  CHECK(fi_mr_reg(link->domain, region, REGION_BYTES, FI_REMOTE_READ, 0, KEY, 0, &mr, NULL));

  struct fid_pep* listener;
  CHECK(fi_passive_ep(link->fabric, info, &listener, NULL));
  CHECK(fi_pep_bind(listener, &link->events->fid, 0));
  CHECK(fi_listen(listener));
  struct sockaddr_in address;
  size_t length = sizeof address;
  CHECK(fi_getname(&listener->fid, &address, &length));
  if (write(address_pipe, &address, sizeof address) != sizeof address) err(1, "write");

  open_endpoint(link, await_event(link, FI_CONNREQ));
  CHECK(fi_accept(link->endpoint, NULL, 0));
  await_event(link, FI_CONNECTED);
  for (;;) progress(link);
}

// Returns bytes per second. The last DEPTH reads are verified after the clock stops.
static double measure(struct link* link, long* buffer, long reads) {
  for (long word = 0; word < DEPTH * READ_BYTES / WORD_BYTES; word++) buffer[word] = 0;
  double start = now_seconds();
  for (long posted = 0, ended = 0; ended < reads; ended += progress(link)) {
    for (; posted < reads && posted - ended < DEPTH; posted++) {
      long result = fi_read(link->endpoint, (char*)buffer + posted % DEPTH * READ_BYTES, READ_BYTES,
                            NULL, 0, posted * READ_BYTES % REGION_BYTES, KEY, NULL);
      if (result == -FI_EAGAIN) break;
      check("fi_read", result);
    }
  }
  double seconds = now_seconds() - start;

  for (long i = reads - DEPTH; i < reads; i++) {
    for (long at = 0; at < READ_BYTES; at += WORD_BYTES) {
      long word = buffer[(i % DEPTH * READ_BYTES + at) / WORD_BYTES];
      if (word != ~(i * READ_BYTES % REGION_BYTES + at)) {
        errx(1, "read %ld is wrong at byte %ld", i, at);
      }
    }
  }
  return (double)(reads * READ_BYTES) / seconds;
}

static double connect_and_measure(struct link* link, int address_pipe) {
  struct sockaddr_in address;
  if (read(address_pipe, &address, sizeof address) != sizeof address) {
    errx(1, "the serving process did not start");
  }
  open_endpoint(link, open_domain(link, 0));
  CHECK(fi_connect(link->endpoint, &address, NULL, 0));
  await_event(link, FI_CONNECTED);
  long* buffer = allocate(DEPTH * READ_BYTES);
  measure(link, buffer, WARM_UP_READS);
  return measure(link, buffer, TIMED_READS);
}

static void bound_lifetime(pid_t parent) {
  if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0) err(1, "prctl");
  if (getppid() != parent) errx(1, "the parent process has ended");
  alarm(DEADLINE_SECONDS);
}

int main(int argc, char** argv) {
  if (argc != 2 || (strcmp(argv[1], "spin") != 0 && strcmp(argv[1], "block") != 0)) {
    errx(2, "usage: fi_read_loop spin|block (how to wait for completions)");
  }
  struct link link = {.spin = strcmp(argv[1], "spin") == 0};
  bound_lifetime(getppid());

  int address_pipe[2];
  if (pipe(address_pipe) != 0) err(1, "pipe");
  pid_t reader = getpid();
  pid_t server = fork();
  if (server < 0) err(1, "fork");
  if (server == 0) {
    bound_lifetime(reader);
    serve(&link, address_pipe[1]);
  }
  close(address_pipe[1]);
  printf("%.0f\n", connect_and_measure(&link, address_pipe[0]));
  kill(server, SIGKILL);
  waitpid(server, NULL, 0);
  return 0;
}
