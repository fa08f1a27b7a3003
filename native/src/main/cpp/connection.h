// One connected endpoint of the reading side, and the transfers that wait on it.
#pragma once

#include <deque>
#include <list>
#include <tuple>

#include "endpoint_opener.h"

namespace rpmem::fabric {

struct Peer {
  std::string ip;
  uint16_t port;
  uint64_t token;

  bool operator<(const Peer& other) const {
    return std::tie(token, port, ip) < std::tie(other.token, other.port, other.ip);
  }
};

struct Extent {
  uint64_t key;
  uint64_t address;
  uint64_t bytes;
};

// Moves remote extents to, or fills them from, one run of registered local memory.
struct Transfer {
  uint64_t id;
  bool write;
  char* local;
  void* descriptor;
  std::vector<Extent> extents;
};

// Once a transfer's outcome is out, failed or not, nothing touches its local memory any more.
struct Outcome {
  uint64_t id;
  int error;  // zero, or an errno
  std::string message;
};

// Every call needs the domain's mutex. After any exception, call abort() and drop the connection.
class Connection {
 public:
  // Starts to connect.
  Connection(Domain& domain, const Peer& peer);

  // Until then, no event concerns this connection.
  bool opened() const { return endpoint_ != nullptr; }
  bool has(fid_t endpoint) const { return opened() && endpoint == &endpoint_->fid; }
  fid_cq* queue() const { return queue_.get(); }
  bool connected() const { return connected_; }
  void set_connected() { connected_ = true; }
  bool busy() const { return !jobs_.empty(); }

  // The provider has no room, and no completion of ours will signal that it has.
  bool stalled() const { return connected_ && !unposted_.empty() && free_.size() == slots_.size(); }

  void add(Transfer transfer);

  // Posts what fits and collects what has finished. Returns whether anything finished.
  bool advance(std::vector<Outcome>& outcomes);

  // Closes the endpoint, which is the only way to stop a transfer, and then fails every transfer.
  void abort(const Error& cause, std::vector<Outcome>& outcomes);

 private:
  struct Job {
    Transfer transfer;
    size_t next_extent = 0;
    uint64_t extent_offset = 0;
    size_t in_flight = 0;

    bool posted() const { return next_extent == transfer.extents.size(); }
  };

  // One posted operation. The provider may use the context until it completes.
  struct Slot {
    fi_context2 context;
    std::list<Job>::iterator job;
  };

  void connect_if_open();
  void post();
  bool post_next(std::list<Job>::iterator job);
  bool collect(std::vector<Outcome>& outcomes);

  Domain& domain_;
  const uint64_t token_;
  const size_t max_extents_;
  const size_t max_bytes_;
  bool connected_ = false;
  std::list<Job> jobs_;
  std::deque<std::list<Job>::iterator> unposted_;
  std::vector<Slot> slots_;
  std::vector<Slot*> free_;
  // The queue is private, so that what a closed endpoint leaves in it dies with it. libfabric
  // 1.17's tcp also frees a half-received read twice on close, which spoils the queue's own pool.
  Fid<fid_cq> queue_;
  Fid<fid_ep> endpoint_;
  std::optional<EndpointOpener> opener_;
};

}  // namespace rpmem::fabric
