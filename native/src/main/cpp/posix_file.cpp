#include "posix_file.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "error.h"
#include "pages.h"

namespace rpmem {
namespace {

// MADV_POPULATE_WRITE, which headers before glibc 2.35 lack.
constexpr int kPopulateWrite = 23;

constexpr uint32_t kZfsMagic = 0x2FC12FC1;
constexpr uint32_t kBcachefsMagic = 0xCA451A4E;

Error file_error(const char* operation, const std::string& path, int code = errno) {
  return system_error(operation + (" " + path), code);
}

int open_flags(Access access) {
  // O_NONBLOCK: a pipe under the expected name must not hang the open.
  const int flags = O_CLOEXEC | O_NONBLOCK;
  if (access == Access::kRead) return flags | O_RDONLY;
  return flags | O_RDWR | (access == Access::kCreate ? O_CREAT | O_EXCL : 0);
}

struct stat status(int descriptor, const std::string& path) {
  struct stat result {};
  // glibc has a function of this name only since 2.33.
  if (syscall(SYS_fstat, descriptor, &result) != 0) throw file_error("fstat", path);
  return result;
}

uint32_t file_system(int descriptor, const std::string& path) {
  struct statfs system {};
  if (fstatfs(descriptor, &system) != 0) throw file_error("fstatfs", path);
  return static_cast<uint32_t>(system.f_type);
}

}  // namespace

PosixFile::PosixFile(const std::string& path, Access access)
    : path_(path),
      access_(access),
      descriptor_(open(path.c_str(), open_flags(access), S_IRUSR | S_IWUSR)) {
  if (descriptor_ < 0) throw file_error("open", path_);
}

PosixFile::~PosixFile() { close(descriptor_); }

bool PosixFile::try_flock() const {
  if (flock(descriptor_, LOCK_EX | LOCK_NB) == 0) return true;
  if (errno == EWOULDBLOCK) return false;
  throw file_error("flock", path_);
}

bool PosixFile::try_claim() const {
  struct flock whole {};
  whole.l_type = F_WRLCK;
  if (fcntl(descriptor_, F_OFD_SETLK, &whole) == 0) return true;
  if (errno == EAGAIN || errno == EACCES) return false;
  throw file_error("lock", path_);
}

uint64_t PosixFile::bytes() const { return status(descriptor_, path_).st_size; }

bool PosixFile::has_name() const { return status(descriptor_, path_).st_nlink > 0; }

bool PosixFile::is_on_tmpfs() const { return file_system(descriptor_, path_) == TMPFS_MAGIC; }

bool PosixFile::is_copy_on_write() const {
  const uint32_t type = file_system(descriptor_, path_);
  return type == BTRFS_SUPER_MAGIC || type == kZfsMagic || type == kBcachefsMagic;
}

bool PosixFile::is_on_fsdax() const {
  // Only DAX grants MAP_SYNC.
  void* page =
      mmap(nullptr, page_bytes(), PROT_READ, MAP_SHARED_VALIDATE | MAP_SYNC, descriptor_, 0);
  if (page == MAP_FAILED) return false;
  unmap(page, page_bytes());
  return true;
}

void PosixFile::read(void* target, size_t bytes, uint64_t offset) const {
  for (size_t done = 0; done < bytes;) {
    const ssize_t count = pread(descriptor_, static_cast<char*>(target) + done, bytes - done,
                                static_cast<off_t>(offset + done));
    if (count == 0) throw Error(EIO, "pread " + path_ + ": the file ends early");
    if (count < 0 && errno != EINTR) throw file_error("pread", path_);
    if (count > 0) done += count;
  }
}

void PosixFile::write(const void* source, size_t bytes, uint64_t offset) const {
  for (size_t done = 0; done < bytes;) {
    const ssize_t count = pwrite(descriptor_, static_cast<const char*>(source) + done, bytes - done,
                                 static_cast<off_t>(offset + done));
    if (count < 0 && errno != EINTR) throw file_error("pwrite", path_);
    if (count > 0) done += count;
  }
}

void PosixFile::allocate(uint64_t bytes) const {
  int code = EINTR;
  while (code == EINTR) code = posix_fallocate(descriptor_, 0, static_cast<off_t>(bytes));
  if (code != 0) throw system_error("posix_fallocate " + path_, code);
}

bool PosixFile::punch_hole(uint64_t offset, uint64_t bytes) const {
  return fallocate(descriptor_, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                   static_cast<off_t>(offset), static_cast<off_t>(bytes)) == 0;
}

void* PosixFile::map(size_t bytes) const {
  const int protection = access_ == Access::kRead ? PROT_READ : PROT_READ | PROT_WRITE;
  void* address = mmap(nullptr, bytes, protection, MAP_SHARED, descriptor_, 0);
  if (address == MAP_FAILED) throw file_error("mmap", path_);
  return address;
}

void unmap(void* address, size_t bytes) { munmap(address, bytes); }

bool populate(void* address, size_t bytes) { return madvise(address, bytes, kPopulateWrite) == 0; }

}  // namespace rpmem
