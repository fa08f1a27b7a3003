// An open card: what the listening side and the reading side both need.
#pragma once

#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>

#include <map>
#include <mutex>
#include <optional>

#include "libfabric.h"

namespace rpmem::fabric {

uint64_t random_bits();

struct Registration {
  uint64_t key;
  uint64_t remote_base;  // what a peer calls the first byte: its address, or zero
  void* descriptor;      // what a local transfer passes with an address inside it
};

struct ConnectionEvent {
  uint32_t type = 0;  // FI_CONNREQ, FI_CONNECTED or FI_SHUTDOWN, unless there is an error
  int error = 0;
  fid_t endpoint = nullptr;
  Info request;
  std::string data;
};

// We ask for FI_THREAD_DOMAIN, so every call on a Domain or on an object opened from it needs
// mutex(). The exceptions say so.
class Domain {
 public:
  explicit Domain(const Card& card);
  ~Domain();
  Domain(const Domain&) = delete;
  Domain& operator=(const Domain&) = delete;

  std::mutex& mutex() { return mutex_; }
  const fi_info& info() const { return *info_; }
  fid_fabric* fabric() const { return fabric_.get(); }
  fid_eq* events() const { return events_.get(); }

  // These two take the mutex themselves.
  Registration register_memory(void* address, size_t bytes, uint64_t access,
                               uint64_t wanted_key = random_bits());
  void deregister(uint64_t key);

  Fid<fid_cq> open_queue(size_t entries);

  // Lowers the queue sizes in `info` first: a provider's defaults pin memory that we never use.
  // It needs no lock where it blocks: in those releases, control calls are thread-safe.
  Fid<fid_ep> open_endpoint(fi_info& info, size_t depth);

  void enable(fid_ep* endpoint, fid_cq* queue) const;

  std::optional<ConnectionEvent> next_event();

  // Releases `lock` and sleeps until there may be an event or work on one of `queues`, wake() is
  // called, or the time is up (never, if negative). Returns whether there may be an event.
  bool sleep(std::unique_lock<std::mutex>& lock, const std::vector<fid_cq*>& queues,
             int timeout_ms);

  // Ends the current or the next sleep(). Needs no lock.
  void wake() const;

  // We never receive messages, but verbs wants a receive queue.
  static constexpr size_t kReceiveDepth = 4;

 private:
  std::mutex mutex_;
  Info info_;
  Fid<fid_fabric> fabric_;
  Fid<fid_eq> events_;
  Fid<fid_domain> domain_;
  // libfabric 2 gives no key to memory that peers cannot reach, so keys may repeat.
  std::multimap<uint64_t, Fid<fid_mr>> regions_;
  int events_fd_ = -1;
  int wake_fd_ = -1;
};

}  // namespace rpmem::fabric
