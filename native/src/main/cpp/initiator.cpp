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

Initiator::Initiator(const Card& card, std::chrono::milliseconds timeout)
    : domain_(card), timeout_(timeout) {}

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
      for (auto link = links_.begin(); link != links_.end();) link = drop(link, closed());
      break;
    }
    if (std::exchange(may_have_events_, false)) handle_events();
    advance_links();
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
  // Resolving an address can block for seconds, so try each peer once for the whole batch.
  std::map<Peer, Error> unreachable;
  for (auto& [peer, transfer] : taken) {
    if (unreachable.count(peer) == 0) {
      try {
        if (stopping_) throw closed();
        Link& link = links_.try_emplace(peer, domain_, peer).first->second;
        if (!link.connection.busy()) link.last_progress = now();
        link.connection.add(std::move(transfer));
        continue;
      } catch (const Error& error) {
        unreachable.emplace(peer, error);
      }
    }
    const Error& error = unreachable.at(peer);
    outcomes_.push_back({transfer.id, error.code(), error.what()});
  }
}

void Initiator::handle_events() {
  try {
    while (auto event = domain_.next_event()) {
      const auto link = std::find_if(links_.begin(), links_.end(), [&](const auto& entry) {
        return entry.second.connection.endpoint() == event->endpoint;
      });
      if (link == links_.end()) continue;
      Connection& connection = link->second.connection;
      if (event->error != 0) {
        drop(link,
             fabric_error(connection.connected() ? "connection" : "fi_connect", event->error));
      } else if (event->type == FI_SHUTDOWN) {
        drop(link, Error(ECONNRESET, "the peer closed the connection"));
      } else if (event->type == FI_CONNECTED) {
        connection.set_connected();
      }
    }
  } catch (const Error& error) {
    // verbs reports a failed rdma_connect this way, without saying whose it was.
    for (auto link = links_.begin(); link != links_.end();) {
      link = link->second.connection.connected() ? std::next(link) : drop(link, error);
    }
  }
}

void Initiator::advance_links() {
  const Clock::time_point start = now();
  for (auto entry = links_.begin(); entry != links_.end();) {
    Link& link = entry->second;
    // Busy links can keep us from ever sleeping, which is the other way to hear of events.
    if (!link.connection.connected()) may_have_events_ = true;
    try {
      if (link.connection.busy() && link.connection.advance(outcomes_)) link.last_progress = start;
      if (start >= deadline(link)) {
        throw Error(ETIMEDOUT,
                    std::string(link.connection.connected() ? "no answer" : "no connection") +
                        " within " + std::to_string(timeout_.count()) + " ms");
      }
      ++entry;
    } catch (const Error& error) {
      entry = drop(entry, error);
    }
  }
}

bool Initiator::sleep(std::unique_lock<std::mutex>& lock) {
  using std::chrono::milliseconds;
  const Clock::time_point start = now();
  Clock::time_point until = start + kIdleLifetime;
  std::vector<fid_cq*> queues;
  for (const auto& [peer, link] : links_) {
    const Connection& connection = link.connection;
    until = std::min(until, connection.stalled() ? start + milliseconds(1) : deadline(link));
    if (connection.busy() && connection.connected()) queues.push_back(connection.queue());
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
  return link.last_progress + (link.connection.busy() ? timeout_ : kIdleLifetime);
}

Initiator::Links::iterator Initiator::drop(Links::iterator link, const Error& cause) {
  link->second.connection.abort(cause, outcomes_);
  return links_.erase(link);
}

}  // namespace rpmem::fabric
