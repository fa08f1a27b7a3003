#include "object_pool.h"

#include <gtest/gtest.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <thread>

#include "error.h"

namespace rpmem {
namespace {

constexpr size_t kPoolBytes = 16 << 20;
constexpr const char* kLayout = "test";

class ObjectPoolTest : public testing::Test {
 protected:
  void TearDown() override { unlink(path_.c_str()); }

  // The number of objects that libpmemobj finds on opening the closed pool.
  int objects_after_reopening() const {
    PMEMobjpool* pool = pmemobj_open(path_.c_str(), kLayout);
    if (pool == nullptr) return -1;
    int count = 0;
    for (PMEMoid object = pmemobj_first(pool); object.off != 0; object = pmemobj_next(object)) {
      count++;
    }
    pmemobj_close(pool);
    return count;
  }

  const std::string path_ = "/dev/shm/rpmem-test-" + std::to_string(getpid()) + ".pool";
};

TEST_F(ObjectPoolTest, FileIsPrivateAndFullyAllocated) {
  const ObjectPool pool(path_, kLayout, kPoolBytes);
  struct stat status {};
  ASSERT_EQ(stat(path_.c_str(), &status), 0);
  EXPECT_EQ(status.st_mode & 0777, 0600U);
  EXPECT_GE(static_cast<size_t>(status.st_blocks) * 512, kPoolBytes);
}

TEST_F(ObjectPoolTest, AReopenedPoolListsItsPublishedObjects) {
  uint64_t kept = 0;
  {
    ObjectPool pool(path_, kLayout, kPoolBytes);
    ASSERT_NE(pool.root(16), 0U);
    kept = pool.reserve(100, 0, 7);
    ASSERT_NE(pool.reserve(100, 0, 8), 0U);
    pool.publish({kept});
  }
  EXPECT_THROW(ObjectPool(path_, "another layout"), Error);
  ObjectPool pool(path_, kLayout);
  const std::vector<Object> objects = pool.objects();
  ASSERT_EQ(objects.size(), 1U);
  EXPECT_EQ(objects[0].offset, kept);
  EXPECT_GE(objects[0].bytes, 100U);
  EXPECT_EQ(objects[0].type, 7U);
  pool.release(kept);
  EXPECT_TRUE(pool.objects().empty());
}

TEST_F(ObjectPoolTest, OnlyPublishedObjectsSurvive) {
  {
    ObjectPool pool(path_, kLayout, kPoolBytes);
    const uint64_t kept = pool.reserve(100, 0, 1);
    const uint64_t freed = pool.reserve(100, 0, 1);
    ASSERT_NE(pool.reserve(100, 0, 1), 0U);
    std::memset(pool.base() + kept, 7, 100);
    pool.persist(kept, 100, false);
    pool.persist(kept, 100, true);
    pool.publish({kept, freed});
    pool.release(freed);
    EXPECT_THROW(pool.publish({kept}), Error);
  }
  EXPECT_EQ(objects_after_reopening(), 1);
}

TEST_F(ObjectPoolTest, FullPoolStillPublishesALongBatch) {
  std::vector<uint64_t> offsets;
  {
    ObjectPool pool(path_, kLayout, kPoolBytes);
    const unsigned class_id = pool.define_class(8000, 32);
    while (const uint64_t offset = pool.reserve(7000, class_id, 1)) offsets.push_back(offset);
    pool.publish(offsets);
  }
  EXPECT_GT(offsets.size(), 1000U);
  EXPECT_EQ(objects_after_reopening(), static_cast<int>(offsets.size()));
}

TEST_F(ObjectPoolTest, ThreadsGetTheirOwnObjects) {
  ObjectPool pool(path_, kLayout, kPoolBytes);
  const auto work = [&](char mark) {
    for (int i = 0; i < 200; i++) {
      const uint64_t offset = pool.reserve(1000, 0, 1);
      ASSERT_NE(offset, 0U);
      std::memset(pool.base() + offset, mark, 1000);
      if (i % 2 == 0) pool.publish({offset});
      EXPECT_EQ(pool.base()[offset + 999], mark);
      pool.release(offset);
    }
  };
  std::thread other(work, 'a');
  work('b');
  other.join();
}

TEST_F(ObjectPoolTest, ErrorQuotesTheLibrary) {
  try {
    const ObjectPool pool(path_, kLayout, 4096);
    FAIL() << "A pool of one page was accepted";
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), EINVAL);
    EXPECT_NE(std::string(error.what()).find("smaller than"), std::string::npos) << error.what();
  }
}

}  // namespace
}  // namespace rpmem
