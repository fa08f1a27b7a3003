#include "connection.h"

#include <endian.h>
#include <rdma/fi_cm.h>
#include <rdma/fi_errno.h>
#include <rdma/fi_rma.h>

#include <algorithm>
#include <array>

namespace rpmem::fabric {
namespace {

constexpr size_t kMaxDepth = 128;
constexpr size_t kMaxExtentsPerOperation = 4;
// Deadlines count from the last completion, so a slow link must complete operations often.
constexpr size_t kMaxOperationBytes = size_t{1} << 20;

}  // namespace

Connection::Connection(Domain& domain, const Peer& peer)
    : domain_(domain),
      token_(peer.token),
      max_extents_(
          std::clamp<size_t>(domain.info().tx_attr->rma_iov_limit, 1, kMaxExtentsPerOperation)),
      max_bytes_(std::min(domain.info().ep_attr->max_msg_size, kMaxOperationBytes)),
      slots_(std::min(domain.info().tx_attr->size, kMaxDepth)),
      queue_(domain.open_queue(slots_.size() + Domain::kReceiveDepth)) {
  for (Slot& slot : slots_) free_.push_back(&slot);
  Info info = copy_info(domain.info());
  set_address(info->dest_addr, info->dest_addrlen, peer.ip, peer.port);
  opener_.emplace(domain, std::move(info), slots_.size());
  connect_if_open();
}

void Connection::connect_if_open() {
  if (!opener_) return;
  endpoint_ = opener_->take();
  if (!opened()) return;
  domain_.enable(endpoint_.get(), queue());
  const uint64_t token = htobe64(token_);
  check("fi_connect", fi_connect(endpoint_.get(), opener_->info().dest_addr, &token, sizeof token));
  opener_.reset();
}

void Connection::add(Transfer transfer) {
  unposted_.push_back(jobs_.insert(jobs_.end(), Job{std::move(transfer)}));
}

bool Connection::advance(std::vector<Outcome>& outcomes) {
  connect_if_open();
  if (!connected_) return false;
  post();
  if (!collect(outcomes)) return false;
  post();
  return true;
}

void Connection::abort(const Error& cause, std::vector<Outcome>& outcomes) {
  endpoint_.reset();
  for (const Job& job : jobs_) outcomes.push_back({job.transfer.id, cause.code(), cause.what()});
  unposted_.clear();
  jobs_.clear();
}

void Connection::post() {
  while (!unposted_.empty() && !free_.empty() && post_next(unposted_.front())) {
    if (unposted_.front()->posted()) unposted_.pop_front();
  }
}

// Posts as much of the job as one operation takes. Returns false if the provider has no room.
bool Connection::post_next(std::list<Job>::iterator job) {
  Transfer& transfer = job->transfer;
  std::array<fi_rma_iov, kMaxExtentsPerOperation> remote{};
  size_t count = 0;
  size_t bytes = 0;
  size_t next = job->next_extent;
  uint64_t offset = job->extent_offset;
  while (count < max_extents_ && bytes < max_bytes_ && next < transfer.extents.size()) {
    const Extent& extent = transfer.extents[next];
    const size_t length = std::min(extent.bytes - offset, max_bytes_ - bytes);
    remote[count++] = {extent.address + offset, length, extent.key};
    bytes += length;
    offset += length;
    if (offset == extent.bytes) {
      next++;
      offset = 0;
    }
  }

  Slot* slot = free_.back();
  const iovec local{transfer.local, bytes};
  fi_msg_rma message{};
  message.msg_iov = &local;
  message.desc = &transfer.descriptor;
  message.iov_count = 1;
  message.rma_iov = remote.data();
  message.rma_iov_count = count;
  message.context = slot;
  const ssize_t result =
      transfer.write ? fi_writemsg(endpoint_.get(), &message, FI_COMPLETION | FI_DELIVERY_COMPLETE)
                     : fi_readmsg(endpoint_.get(), &message, FI_COMPLETION);
  if (result == -FI_EAGAIN) return false;
  check(transfer.write ? "fi_write" : "fi_read", result);

  free_.pop_back();
  slot->job = job;
  transfer.local += bytes;
  job->next_extent = next;
  job->extent_offset = offset;
  job->in_flight++;
  return true;
}

bool Connection::collect(std::vector<Outcome>& outcomes) {
  std::array<fi_cq_entry, kMaxDepth> entries;
  const ssize_t count = fi_cq_read(queue(), entries.data(), entries.size());
  if (count == -FI_EAGAIN) return false;
  if (count == -FI_EAVAIL) {
    fi_cq_err_entry failure{};
    check("fi_cq_readerr", fi_cq_readerr(queue(), &failure, 0));
    const char* operation = (failure.flags & FI_WRITE) != 0 ? "fi_write" : "fi_read";
    const Error error = fabric_error(operation, failure.err != 0 ? failure.err : FI_EOTHER);
    // Only a card's catch-all code has a further explanation, such as "remote access error".
    const char* detail = failure.err == FI_EIO
                             ? fi_cq_strerror(queue(), failure.prov_errno, nullptr, nullptr, 0)
                             : nullptr;
    throw Error(error.code(), error.what() + (detail ? std::string(" (") + detail + ")" : ""));
  }
  check("fi_cq_read", count);
  for (ssize_t i = 0; i < count; i++) {
    auto* slot = static_cast<Slot*>(entries[i].op_context);
    free_.push_back(slot);
    if (--slot->job->in_flight == 0 && slot->job->posted()) {
      outcomes.push_back({slot->job->transfer.id, 0, ""});
      jobs_.erase(slot->job);
    }
  }
  return count > 0;
}

}  // namespace rpmem::fabric
