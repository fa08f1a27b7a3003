#include "posix_file.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <vector>

#include "error.h"
#include "pages.h"

namespace rpmem {
namespace {

class PosixFileTest : public testing::Test {
 protected:
  void TearDown() override { unlink(path_.c_str()); }

  const std::string path_ = "/dev/shm/rpmem-test-" + std::to_string(getpid()) + ".file";
};

TEST_F(PosixFileTest, EachLockExcludesOnlyItsOwnKind) {
  const PosixFile first(path_, Access::kCreate);
  {
    const PosixFile second(path_, Access::kWrite);
    EXPECT_TRUE(first.try_claim());
    EXPECT_FALSE(second.try_claim());
    EXPECT_TRUE(second.try_flock());
    EXPECT_FALSE(first.try_flock());
  }
  EXPECT_TRUE(first.try_flock());
}

TEST_F(PosixFileTest, KnowsItsNameAndMedium) {
  const PosixFile file(path_, Access::kCreate);
  EXPECT_THROW(PosixFile(path_, Access::kCreate), Error);
  EXPECT_TRUE(file.is_on_tmpfs());
  EXPECT_FALSE(file.is_on_fsdax());
  EXPECT_TRUE(file.has_name());
  unlink(path_.c_str());
  EXPECT_FALSE(file.has_name());
}

TEST_F(PosixFileTest, ReadsWritesAndPunchesPastFourGibibytes) {
  const PosixFile file(path_, Access::kCreate);
  const uint64_t far = 5ULL << 30;
  const std::vector<char> written(page_bytes(), 'x');
  std::vector<char> found(written.size());
  file.write(written.data(), written.size(), far);
  file.read(found.data(), found.size(), far);
  EXPECT_EQ(found, written);
  EXPECT_EQ(file.bytes(), far + written.size());
  EXPECT_THROW(file.read(found.data(), found.size(), far + 1), Error);

  ASSERT_TRUE(file.punch_hole(far, written.size()));
  file.read(found.data(), found.size(), far);
  EXPECT_EQ(found, std::vector<char>(written.size(), 0));
}

TEST_F(PosixFileTest, ReadOnlyMappingSeesLaterWrites) {
  const PosixFile writer(path_, Access::kCreate);
  writer.write("a", 1, 0);
  auto* mapped = static_cast<char*>(PosixFile(path_, Access::kRead).map(page_bytes()));
  writer.write("b", 1, 0);
  EXPECT_EQ(mapped[0], 'b');
  unmap(mapped, page_bytes());
}

}  // namespace
}  // namespace rpmem
