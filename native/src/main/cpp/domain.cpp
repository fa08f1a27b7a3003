#include "domain.h"

#include <poll.h>
#include <rdma/fi_errno.h>
#include <sys/eventfd.h>
#include <sys/random.h>
#include <unistd.h>

#include <algorithm>
#include <array>

namespace rpmem::fabric {
namespace {

// The most connection data that any provider delivers.
constexpr size_t kMaxConnectionData = 256;

int wait_fd(fid_t queue) {
  int fd = -1;
  check("fi_control(FI_GETWAIT)", fi_control(queue, FI_GETWAIT, &fd));
  return fd;
}

}  // namespace

uint64_t random_bits() {
  uint64_t bits = 0;
  if (getrandom(&bits, sizeof bits, 0) != sizeof bits) throw system_error("getrandom");
  return bits;
}

Domain::Domain(const Card& card) : info_(find_info(card)), fabric_(open_fabric(*info_)) {
  fi_eq_attr attributes{};
  attributes.wait_obj = FI_WAIT_FD;
  events_ = open_fid<fid_eq>(
      "fi_eq_open", [&](auto out) { return fi_eq_open(fabric(), &attributes, out, nullptr); });
  domain_ = open_fid<fid_domain>(
      "fi_domain", [&](auto out) { return fi_domain(fabric(), info_.get(), out, nullptr); });
  events_fd_ = wait_fd(&events_->fid);
  wake_fd_ = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  if (wake_fd_ < 0) throw system_error("eventfd");
}

Domain::~Domain() { close(wake_fd_); }

Registration Domain::register_memory(void* address, size_t bytes, uint64_t access,
                                     uint64_t wanted_key) {
  const std::lock_guard lock(mutex_);
  const fi_domain_attr& rules = *info_->domain_attr;
  // Under FI_MR_PROV_KEY the provider ignores this and picks the key.
  const uint64_t wanted =
      wanted_key & (UINT64_MAX >> (64 - 8 * std::clamp<size_t>(rules.mr_key_size, 1, 8)));
  auto region = open_fid<fid_mr>("fi_mr_reg", [&](auto out) {
    return fi_mr_reg(domain_.get(), address, bytes, access, 0, wanted, 0, out, nullptr);
  });
  const bool by_address = (rules.mr_mode & FI_MR_VIRT_ADDR) != 0;
  const Registration result{fi_mr_key(region.get()),
                            by_address ? reinterpret_cast<uint64_t>(address) : 0,
                            fi_mr_desc(region.get())};
  regions_.emplace(result.key, std::move(region));
  return result;
}

void Domain::deregister(uint64_t key) {
  const std::lock_guard lock(mutex_);
  regions_.erase(key);
}

Fid<fid_cq> Domain::open_queue(size_t entries) {
  fi_cq_attr attributes{};
  attributes.size = entries;
  attributes.format = FI_CQ_FORMAT_CONTEXT;
  attributes.wait_obj = FI_WAIT_FD;
  return open_fid<fid_cq>(
      "fi_cq_open", [&](auto out) { return fi_cq_open(domain_.get(), &attributes, out, nullptr); });
}

Fid<fid_ep> Domain::open_endpoint(fi_info& info, size_t depth) {
  info.tx_attr->size = std::min(info.tx_attr->size, depth);
  info.rx_attr->size = std::min(info.rx_attr->size, kReceiveDepth);
  return open_fid<fid_ep>(
      "fi_endpoint", [&](auto out) { return fi_endpoint(domain_.get(), &info, out, nullptr); });
}

void Domain::enable(fid_ep* endpoint, fid_cq* queue) const {
  check("fi_ep_bind", fi_ep_bind(endpoint, &events_->fid, 0));
  check("fi_ep_bind", fi_ep_bind(endpoint, &queue->fid, FI_TRANSMIT | FI_RECV));
  check("fi_enable", fi_enable(endpoint));
}

std::optional<ConnectionEvent> Domain::next_event() {
  alignas(fi_eq_cm_entry) std::array<char, sizeof(fi_eq_cm_entry) + kMaxConnectionData> buffer{};
  ConnectionEvent event;
  const ssize_t bytes = fi_eq_read(events(), &event.type, buffer.data(), buffer.size(), 0);
  if (bytes == -FI_EAGAIN || bytes == -FI_EINTR) return std::nullopt;
  if (bytes == -FI_EAVAIL) {
    fi_eq_err_entry failure{};
    check("fi_eq_readerr", fi_eq_readerr(events(), &failure, 0));
    event.error = failure.err != 0 ? failure.err : FI_EOTHER;
    event.endpoint = failure.fid;
    return event;
  }
  check("fi_eq_read", bytes);
  const auto* entry = reinterpret_cast<const fi_eq_cm_entry*>(buffer.data());
  event.endpoint = entry->fid;
  if (event.type == FI_CONNREQ) {
    event.request.reset(entry->info);
    event.data.assign(buffer.data() + sizeof *entry, bytes - sizeof *entry);
  }
  return event;
}

bool Domain::sleep(std::unique_lock<std::mutex>& lock, const std::vector<fid_cq*>& queues,
                   int timeout_ms) {
  // A wait object is only good once fi_trywait has agreed that nothing is ready.
  const auto ready = [&](fid_t queue) { return fi_trywait(fabric(), &queue, 1) != FI_SUCCESS; };
  std::vector<pollfd> fds{{wake_fd_, POLLIN, 0}, {events_fd_, POLLIN, 0}};
  // The event queue comes first: some providers complete transfers while they check it.
  const bool has_event = ready(&events_->fid);
  bool has_work = has_event;
  for (fid_cq* queue : queues) {
    has_work = has_work || ready(&queue->fid);
    fds.push_back({wait_fd(&queue->fid), POLLIN, 0});
  }
  lock.unlock();
  // An interrupted poll is a sleep that ended early.
  poll(fds.data(), fds.size(), has_work ? 0 : timeout_ms);
  eventfd_t wakes = 0;
  if (fds[0].revents != 0) eventfd_read(wake_fd_, &wakes);
  lock.lock();
  return has_event || fds[1].revents != 0;
}

void Domain::wake() const { eventfd_write(wake_fd_, 1); }

}  // namespace rpmem::fabric
