#include "target.h"

#include <endian.h>
#include <pthread.h>
#include <rdma/fi_cm.h>
#include <rdma/fi_errno.h>

#include <chrono>
#include <csignal>
#include <cstring>

namespace rpmem::fabric {
namespace {

// This side posts nothing, so its queues only have to exist.
constexpr size_t kSendDepth = 4;
constexpr size_t kQueueEntries = 256;

constexpr std::chrono::seconds kReportPause{10};

// verbs pads connection data, so only its start counts.
bool carries(const std::string& data, uint64_t token) {
  uint64_t sent = 0;
  if (data.size() < sizeof sent) return false;
  std::memcpy(&sent, data.data(), sizeof sent);
  return be64toh(sent) == token;
}

// Reading the queue is what makes a software provider answer its peers.
void drain(fid_cq* queue) {
  fi_cq_entry entry{};
  fi_cq_err_entry failure{};
  if (fi_cq_read(queue, &entry, 1) == -FI_EAVAIL) fi_cq_readerr(queue, &failure, 0);
}

}  // namespace

Target::Worker::Worker(const Card& card) : domain(card), queue(domain.open_queue(kQueueEntries)) {}

Target::Target(const Card& card, uint16_t port, size_t max_threads, Reporter reporter)
    : card_(card), reporter_(std::move(reporter)), max_threads_(std::max<size_t>(max_threads, 1)) {
  Worker& first = *workers_.emplace_back(std::make_unique<Worker>(card));
  Domain& domain = first.domain;
  if ((domain.info().domain_attr->mr_mode & FI_MR_PROV_KEY) != 0) max_threads_ = 1;
  const Info info = copy_info(domain.info());
  set_address(info->src_addr, info->src_addrlen, card.ip, port);
  listener_ = open_fid<fid_pep>("fi_passive_ep", [&](auto out) {
    return fi_passive_ep(domain.fabric(), info.get(), out, nullptr);
  });
  check("fi_pep_bind", fi_pep_bind(listener_.get(), &domain.events()->fid, 0));
  check("fi_listen", fi_listen(listener_.get()));
  sockaddr_storage bound{};
  size_t length = sizeof bound;
  check("fi_getname", fi_getname(&listener_->fid, &bound, &length));
  port_ = port_of(bound);
  first.thread = std::thread([this, &first] { serve(first); });
}

Target::~Target() {
  {
    // No worker is added after this.
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  for (const auto& worker : workers_) {
    worker->domain.wake();
    worker->thread.join();
  }
  disconnect();
}

Registration Target::expose(void* address, size_t bytes, bool writable) {
  const Region region{address, bytes, FI_REMOTE_READ | (writable ? FI_REMOTE_WRITE : 0)};
  const std::lock_guard lock(mutex_);
  const Registration first = workers_[0]->domain.register_memory(address, bytes, region.access);
  try {
    for (size_t i = 1; i < workers_.size(); i++) {
      workers_[i]->domain.register_memory(address, bytes, region.access, first.key);
    }
    regions_.emplace(first.key, region);
  } catch (...) {
    for (const auto& worker : workers_) worker->domain.deregister(first.key);
    throw;
  }
  return first;
}

void Target::withdraw(uint64_t key) {
  const std::lock_guard lock(mutex_);
  regions_.erase(key);
  for (const auto& worker : workers_) worker->domain.deregister(key);
}

void Target::disconnect() {
  const std::lock_guard lock(mutex_);
  for (const auto& worker : workers_) {
    const std::lock_guard worker_lock(worker->domain.mutex());
    worker->endpoints.clear();
  }
}

void Target::serve(Worker& worker) {
  pthread_setname_np(pthread_self(), "rpmem-serve");
  sigset_t broken_pipe;
  sigemptyset(&broken_pipe);
  sigaddset(&broken_pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &broken_pipe, nullptr);
  const std::vector<fid_cq*> queues{worker.queue.get()};
  while (!stopping_) {
    try {
      std::unique_lock lock(worker.domain.mutex());
      if (worker.domain.sleep(lock, queues, -1)) {
        while (const Info request = next_request(worker)) {
          lock.unlock();
          accept(*request);
          lock.lock();
        }
      }
      drain(worker.queue.get());
    } catch (const Error& error) {
      report(error);
    } catch (const std::exception& error) {
      report({EIO, error.what()});
    }
  }
}

// The peer concerned sees its connection fail. The others are still served.
void Target::report(const Error& error) {
  {
    const std::lock_guard lock(report_mutex_);
    // These are how verbs tells of a removed device and a changed address.
    const bool fatal = !dead_ && (error.code() == ENODEV || error.code() == EADDRNOTAVAIL);
    dead_ = dead_ || fatal;
    const auto now = std::chrono::steady_clock::now();
    if (fatal || now >= next_report_) {
      next_report_ = now + kReportPause;
      reporter_(error.what(), fatal);
    }
  }
  // An error that lasts must not take a processor. A stranger must not hold up other peers.
  if (error.code() != EACCES) std::this_thread::sleep_for(std::chrono::milliseconds(10));
}

// Handles the worker's events, up to a request to connect that has the token.
Info Target::next_request(Worker& worker) {
  while (auto event = worker.domain.next_event()) {
    if (event->error != 0 && event->endpoint == &listener_->fid) {
      throw system_error("listening", event->error);
    }
    if (event->error != 0 || event->type == FI_SHUTDOWN) {
      worker.endpoints.erase(event->endpoint);
    } else if (event->type == FI_CONNREQ) {
      if (carries(event->data, token_)) return std::move(event->request);
      fi_reject(listener_.get(), event->request->handle, nullptr, 0);
      throw Error(EACCES, "it did not send this listener's token");
    }
  }
  return nullptr;
}

void Target::accept(fi_info& request) {
  const std::lock_guard lock(mutex_);
  Worker& worker = least_busy_worker();
  const std::lock_guard worker_lock(worker.domain.mutex());
  auto endpoint = worker.domain.open_endpoint(request, kSendDepth);
  worker.domain.enable(endpoint.get(), worker.queue.get());
  check("fi_accept", fi_accept(endpoint.get(), nullptr, 0));
  fid_t id = &endpoint->fid;
  worker.endpoints[id] = std::move(endpoint);
  worker.domain.wake();
}

Target::Worker& Target::least_busy_worker() {
  Worker* least = workers_.front().get();
  size_t fewest = SIZE_MAX;
  for (const auto& worker : workers_) {
    const std::lock_guard lock(worker->domain.mutex());
    if (worker->endpoints.size() < fewest) {
      least = worker.get();
      fewest = worker->endpoints.size();
    }
  }
  return fewest > 0 && workers_.size() < max_threads_ && !stopping_ ? add_worker() : *least;
}

Target::Worker& Target::add_worker() {
  auto worker = std::make_unique<Worker>(card_);
  for (const auto& [key, region] : regions_) {
    worker->domain.register_memory(region.address, region.bytes, region.access, key);
  }
  workers_.reserve(max_threads_);
  worker->thread = std::thread([this, own = worker.get()] { serve(*own); });
  return *workers_.emplace_back(std::move(worker));
}

}  // namespace rpmem::fabric
