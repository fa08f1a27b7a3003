#include "initiator.h"

#include <rdma/fi_errno.h>

#include <algorithm>
#include <utility>

namespace rpmem::fabric {
namespace {

// Idle connections are not watched, so this is also how one to a dead peer is released.
constexpr std::chrono::minutes kIdleLifetime{2};

Error closed() { return {ESHUTDOWN, "this side of the transport was closed"}; }

}  // namespace

Initiator::Initiator(const Card& card, std::chrono::milliseconds timeout, size_t max_links)
    : domain_(card), timeout_(timeout), max_links_(std::max<size_t>(max_links, 1)) {}

void* Initiator::register_buffer(void* address, size_t bytes) {
  return domain_.register_memory(address, bytes, FI_READ | FI_WRITE).descriptor;
}

void Initiator::submit(Peer peer, Transfer transfer) {
  const auto empty = [](const Extent& extent) { return extent.bytes == 0; };
  if (transfer.extents.empty() ||
      std::any_of(transfer.extents.begin(), transfer.extents.end(), empty)) {
    throw Error(EINVAL, "a transfer needs extents, and each needs bytes");
  }
  std::unique_lock lock(submissions_mutex_);
  submissions_.emplace_back(std::move(peer), std::move(transfer));
  const bool was_sleeping = std::exchange(sleeping_, false);
  lock.unlock();
  if (was_sleeping) domain_.wake();
}

void Initiator::stop() {
  stopping_ = true;
  domain_.wake();
}

std::vector<Outcome> Initiator::poll() {
  time_away_ += Clock::now() - left_at_;
  std::unique_lock lock(domain_.mutex());
  while (true) {
    const bool stopping = stopping_;
    take_submissions();
    if (stopping) {
      while (!links_.empty()) drop(links_.begin()->second, closed());
      break;
    }
    if (std::exchange(may_have_events_, false)) handle_events();
    advance_links();
    close_idle_links(max_links_);
    if (!outcomes_.empty()) break;
    may_have_events_ = sleep(lock);
  }
  left_at_ = Clock::now();
  return std::exchange(outcomes_, {});
}

void Initiator::take_submissions() {
  std::unique_lock lock(submissions_mutex_);
  auto taken = std::exchange(submissions_, {});
  sleeping_ = false;
  lock.unlock();
  for (auto& [peer, transfer] : taken) {
    try {
      if (stopping_) throw closed();
      busy_link(peer).connection.add(std::move(transfer));
    } catch (const Error& error) {
      outcomes_.push_back({transfer.id, error.code(), error.what()});
    }
  }
}

Initiator::Link& Initiator::busy_link(const Peer& peer) {
  auto known = links_.find(peer);
  if (known == links_.end()) {
    close_idle_links(max_links_ - 1);
    known = links_.emplace(peer, busy_.emplace(busy_.end(), domain_, peer)).first;
  } else if (std::exchange(known->second->idle, false)) {
    busy_.splice(busy_.end(), idle_, known->second);
  }
  Link& link = *known->second;
  if (!link.connection.busy()) link.last_progress = now();
  return link;
}

void Initiator::handle_events() {
  try {
    while (auto event = domain_.next_event()) {
      const auto entry = std::find_if(links_.begin(), links_.end(), [&](const auto& each) {
        return each.second->connection.has(event->endpoint);
      });
      if (entry == links_.end()) continue;
      const Links::iterator link = entry->second;
      if (event->error != 0) {
        const char* operation = link->connection.connected() ? "connection" : "fi_connect";
        drop(link, fabric_error(operation, event->error));
      } else if (event->type == FI_SHUTDOWN) {
        drop(link, Error(ECONNRESET, "the peer closed the connection"));
      } else if (event->type == FI_CONNECTED) {
        link->connection.set_connected();
      }
    }
  } catch (const Error& error) {
    // verbs reports a failed rdma_connect this way, without saying whose it was.
    for (auto next = busy_.begin(); next != busy_.end();) {
      const auto link = next++;
      if (link->connection.opened() && !link->connection.connected()) drop(link, error);
    }
  }
}

void Initiator::advance_links() {
  const Clock::time_point start = now();
  for (auto next = busy_.begin(); next != busy_.end();) {
    const auto link = next++;
    // Busy links can keep us from ever sleeping, which is the other way to hear of events.
    if (!link->connection.connected()) may_have_events_ = true;
    try {
      if (link->connection.advance(outcomes_)) link->last_progress = start;
      if (!link->connection.busy()) {
        link->idle = true;
        idle_.splice(idle_.end(), busy_, link);
      } else if (start >= deadline(*link)) {
        throw Error(ETIMEDOUT,
                    std::string(link->connection.connected() ? "no answer" : "no connection") +
                        " within " + std::to_string(timeout_.count()) + " ms");
      }
    } catch (const Error& error) {
      drop(link, error);
    }
  }
}

void Initiator::close_idle_links(size_t most_links) {
  while (!idle_.empty() && (links_.size() > most_links || now() >= deadline(idle_.front()))) {
    drop(idle_.begin(), closed());
  }
}

bool Initiator::sleep(std::unique_lock<std::mutex>& lock) {
  using std::chrono::milliseconds;
  const Clock::time_point start = now();
  Clock::time_point until = idle_.empty() ? start + kIdleLifetime : deadline(idle_.front());
  std::vector<fid_cq*> queues;
  for (const Link& link : busy_) {
    const Connection& connection = link.connection;
    until = std::min(until, connection.stalled() ? start + milliseconds(1) : deadline(link));
    if (connection.connected()) queues.push_back(connection.queue());
  }
  {
    const std::lock_guard submissions_lock(submissions_mutex_);
    if (!submissions_.empty()) until = start;
    sleeping_ = true;
  }
  const auto wait = std::max(std::chrono::ceil<milliseconds>(until - start), milliseconds(0));
  return domain_.sleep(lock, queues, static_cast<int>(wait.count()));
}

Initiator::Clock::time_point Initiator::deadline(const Link& link) const {
  return link.last_progress + (link.idle ? kIdleLifetime : timeout_);
}

void Initiator::drop(Links::iterator link, const Error& cause) {
  link->connection.abort(cause, outcomes_);
  links_.erase(link->peer);
  (link->idle ? idle_ : busy_).erase(link);
}

}  // namespace rpmem::fabric
