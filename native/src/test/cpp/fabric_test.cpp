// Transfers over the real libfabric. RPMEM_TEST_PROVIDER and RPMEM_TEST_INTERFACE choose the card.
#include <gtest/gtest.h>
#include <ifaddrs.h>
#include <netdb.h>
#include <netinet/in.h>

#include <array>
#include <cstring>
#include <ctime>
#include <numeric>
#include <set>

#include "initiator.h"
#include "pages.h"
#include "target.h"

namespace rpmem::fabric {
namespace {

using namespace std::chrono_literals;

constexpr size_t kBytes = 3 << 20;

std::string setting(const char* name, const char* fallback) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : fallback;
}

bool interface_has(const std::string& name, const std::string& ip) {
  ifaddrs* all = nullptr;
  if (getifaddrs(&all) != 0) throw system_error("getifaddrs");
  bool found = false;
  for (const ifaddrs* each = all; each != nullptr; each = each->ifa_next) {
    std::array<char, NI_MAXHOST> text{};
    found |= each->ifa_addr != nullptr && name == each->ifa_name &&
             getnameinfo(each->ifa_addr, sizeof(sockaddr_in), text.data(), text.size(), nullptr, 0,
                         NI_NUMERICHOST) == 0 &&
             ip == text.data();
  }
  freeifaddrs(all);
  return found;
}

Card test_card() {
  for (const Card& card : list_cards()) {
    if (card.provider == setting("RPMEM_TEST_PROVIDER", "tcp") &&
        interface_has(setting("RPMEM_TEST_INTERFACE", "lo"), card.ip)) {
      return card;
    }
  }
  throw Error(ENODEV, "no card matches RPMEM_TEST_PROVIDER and RPMEM_TEST_INTERFACE");
}

struct Pages {
  char* start = static_cast<char*>(allocate_pages(kBytes));
  ~Pages() { free_pages(start, kBytes); }
};

class FabricTest : public testing::Test {
 protected:
  FabricTest() {
    std::iota(reinterpret_cast<uint32_t*>(remote_.start),
              reinterpret_cast<uint32_t*>(remote_.start + kBytes), 1);
  }

  Peer peer() const { return {card_.ip, target_->port(), target_->token()}; }
  Extent extent(size_t offset, size_t bytes) const {
    return {region_.key, region_.remote_base + offset, bytes};
  }

  Outcome run(const Peer& peer, bool write, std::vector<Extent> extents) {
    initiator_.submit(peer, {1, write, local_.start, descriptor_, std::move(extents)});
    return initiator_.poll().at(0);
  }

  void expect_good_read() {
    std::memset(local_.start, 0, 100);
    ASSERT_EQ(run(peer(), false, {extent(5, 100)}).message, "");
    EXPECT_EQ(std::memcmp(local_.start, remote_.start + 5, 100), 0);
  }

  Pages remote_;
  Pages local_;
  Card card_ = test_card();
  std::vector<std::string> reports_;  // read only once the target's thread has ended
  std::optional<Target> target_{
      std::in_place, card_, 0, 3,
      [this](const std::string& text, bool fatal) { reports_.push_back(fatal ? "fatal" : text); }};
  Registration region_ = target_->expose(remote_.start, kBytes, false);
  Initiator initiator_{card_, 60s, 2};
  void* descriptor_ = initiator_.register_buffer(local_.start, kBytes);
};

TEST_F(FabricTest, GathersExtentsOfAnyNumberAndSize) {
  std::vector<Extent> extents{extent(7, (2 << 20) + 3)};
  std::string expected(remote_.start + 7, (2 << 20) + 3);
  for (size_t i = 1; i < 700; i++) {
    extents.push_back(extent(kBytes - i * 1000, i));
    expected.append(remote_.start + kBytes - i * 1000, i);
  }
  ASSERT_EQ(run(peer(), false, extents).message, "");
  EXPECT_EQ(std::memcmp(local_.start, expected.data(), expected.size()), 0);
  EXPECT_EQ(local_.start[expected.size()], 0);
}

TEST_F(FabricTest, WritesOnlyToWritableRegions) {
  std::memset(local_.start, 'x', 64);
  EXPECT_NE(run(peer(), true, {extent(0, 64)}).error, 0);
  const Registration writable = target_->expose(remote_.start + 64, 64, true);
  ASSERT_EQ(run(peer(), true, {{writable.key, writable.remote_base, 64}}).message, "");
  target_.reset();
  EXPECT_EQ(std::string(remote_.start, 129).find('x', 1), 64U);
  EXPECT_EQ(std::string(remote_.start + 64, 64), std::string(64, 'x'));
}

TEST_F(FabricTest, ReconnectsAfterAFailedRead) {
  for (int i = 0; i < 3; i++) {
    EXPECT_NE(run(peer(), false, {extent(0, 1 << 20), extent(kBytes, 1)}).error, 0);
    expect_good_read();
  }
}

TEST_F(FabricTest, EveryThreadOfATargetServesEveryRegionUntilItIsWithdrawn) {
  std::deque<Initiator> readers;
  std::vector<void*> descriptors;
  const auto read = [&](size_t reader, const Registration& region) {
    const Extent start{region.key, region.remote_base, 64};
    readers[reader].submit(peer(), {1, false, local_.start, descriptors[reader], {start}});
    return readers[reader].poll().at(0).error;
  };
  for (size_t i = 0; i < 4; i++) {
    descriptors.push_back(readers.emplace_back(card_, 60s, 1).register_buffer(local_.start, 64));
    EXPECT_EQ(read(i, region_), 0);
  }
  const Registration later = target_->expose(remote_.start + 64, 64, false);
  target_->withdraw(region_.key);
  for (size_t i = 0; i < readers.size(); i++) {
    EXPECT_EQ(read(i, later), 0);
    EXPECT_EQ(std::memcmp(local_.start, remote_.start + 64, 64), 0);
    EXPECT_NE(read(i, region_), 0);
  }
}

TEST_F(FabricTest, ReadsFromMorePeersAtOnceThanStayConnected) {
  std::deque<Target> targets;
  std::vector<Registration> regions;
  for (size_t i = 0; i < 5; i++) {
    targets.emplace_back(card_, 0, 1, [](const std::string&, bool) {});
    regions.push_back(targets[i].expose(remote_.start + 64 * i, 64, false));
  }
  for (int round = 0; round < 3; round++) {
    std::memset(local_.start, 0, 64 * targets.size());
    for (size_t i = 0; i < targets.size(); i++) {
      const Extent all{regions[i].key, regions[i].remote_base, 64};
      initiator_.submit({card_.ip, targets[i].port(), targets[i].token()},
                        {i, false, local_.start + 64 * i, descriptor_, {all}});
    }
    for (size_t ended = 0; ended < targets.size();) {
      for (const Outcome& outcome : initiator_.poll()) {
        EXPECT_EQ(outcome.message, "");
        ended++;
      }
    }
    EXPECT_EQ(std::memcmp(local_.start, remote_.start, 64 * targets.size()), 0);
  }
}

TEST_F(FabricTest, AHostThatDoesNotAnswerHoldsUpNoOtherPeer) {
  const std::string absent = setting("RPMEM_TEST_ABSENT_IP", "");
  if (absent.empty()) GTEST_SKIP() << "It needs an unused address in RPMEM_TEST_ABSENT_IP";
  expect_good_read();
  initiator_.submit({absent, 1, 1}, {7, false, local_.start + 100, descriptor_, {extent(0, 8)}});
  ASSERT_EQ(run(peer(), false, {extent(0, 8)}).id, 1U);
  const Outcome late = initiator_.poll().at(0);
  EXPECT_EQ(late.id, 7U);
  EXPECT_NE(late.error, 0);
  initiator_.submit({absent, 1, 1}, {8, false, local_.start + 100, descriptor_, {extent(0, 8)}});
  expect_good_read();
  initiator_.stop();
  EXPECT_EQ(initiator_.poll().at(0).error, ESHUTDOWN);
}

TEST_F(FabricTest, RefusesAWrongTokenAndReportsItOnce) {
  Peer guess = peer();
  guess.token++;
  EXPECT_EQ(run(guess, false, {extent(0, 8)}).error, ECONNREFUSED);
  EXPECT_EQ(run(guess, false, {extent(0, 8)}).error, ECONNREFUSED);
  expect_good_read();
  target_.reset();
  EXPECT_EQ(reports_, std::vector<std::string>{"it did not send this listener's token"});
}

TEST_F(FabricTest, RefusesMalformedTransfers) {
  EXPECT_THROW(run(peer(), false, {}), Error);
  EXPECT_THROW(run(peer(), false, {extent(0, 0)}), Error);
  EXPECT_EQ(run({"not an address", 1, 1}, false, {extent(0, 8)}).error, EINVAL);
}

TEST_F(FabricTest, ReportsATakenPort) {
  try {
    const Target second(card_, target_->port(), 1, [](const std::string&, bool) {});
    FAIL() << "two listeners share a port";
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), EADDRINUSE) << error.what();
  }
}

TEST_F(FabricTest, EveryTransferEndsOnceWhenTheTargetGoesAway) {
  Initiator hasty(card_, 2s, 1);
  void* descriptor = hasty.register_buffer(local_.start, kBytes);
  constexpr uint64_t kTransfers = 2000;
  for (uint64_t id = 0; id < kTransfers; id++) {
    hasty.submit(peer(), {id, false, local_.start, descriptor, {extent(0, kBytes)}});
  }
  std::set<uint64_t> ended;
  size_t failures = 0;
  while (ended.size() < kTransfers) {
    for (const Outcome& outcome : hasty.poll()) {
      EXPECT_TRUE(ended.insert(outcome.id).second);
      failures += outcome.error != 0 ? 1 : 0;
    }
    target_.reset();
  }
  EXPECT_GT(failures, 0U);
}

TEST_F(FabricTest, ThreadsSubmitAndRegisterWhileAnotherPolls) {
  constexpr size_t kThreads = 4;
  constexpr size_t kEach = 50;
  constexpr size_t kPiece = 1000;
  std::vector<std::thread> threads;
  threads.reserve(kThreads);
  for (size_t thread = 0; thread < kThreads; thread++) {
    threads.emplace_back([&, thread] {
      for (size_t id = thread * kEach; id < (thread + 1) * kEach; id++) {
        const size_t at = id * kPiece;
        initiator_.submit(peer(),
                          {id, false, local_.start + at, descriptor_, {extent(at, kPiece)}});
        target_->withdraw(target_->expose(remote_.start, kPiece, false).key);
      }
    });
  }
  for (size_t ended = 0; ended < kThreads * kEach;) {
    for (const Outcome& outcome : initiator_.poll()) {
      EXPECT_EQ(outcome.message, "");
      ended++;
    }
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(std::memcmp(local_.start, remote_.start, kThreads * kEach * kPiece), 0);
}

TEST_F(FabricTest, StopFailsWhatIsQueuedAndThenEndsPolling) {
  initiator_.submit(peer(), {9, false, local_.start, descriptor_, {extent(0, 8)}});
  initiator_.stop();
  EXPECT_EQ(initiator_.poll().at(0).error, ESHUTDOWN);
  EXPECT_TRUE(initiator_.poll().empty());
}

TEST_F(FabricTest, BothSidesSleepWhenIdle) {
  expect_good_read();
  std::thread poller([&] { EXPECT_TRUE(initiator_.poll().empty()); });
  std::this_thread::sleep_for(100ms);
  const std::clock_t before = std::clock();
  std::this_thread::sleep_for(300ms);
  // A thread that spins takes all it can get, so this tells the two apart on a busy host too.
  EXPECT_LT(std::clock() - before, CLOCKS_PER_SEC / 30);
  initiator_.stop();
  poller.join();
}

TEST(PagesTest, AreAlignedAndZeroed) {
  const Pages pages;
  EXPECT_EQ(reinterpret_cast<uintptr_t>(pages.start) % page_bytes(), 0U);
  EXPECT_EQ(pages.start[kBytes - 1], 0);
}

}  // namespace
}  // namespace rpmem::fabric
