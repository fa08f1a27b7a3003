// The file calls that Java lacks. Unlike a FileChannel, a descriptor survives a thread's interrupt.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace rpmem {

enum class Access { kRead, kWrite, kCreate };

// An open file or device. Thread-safe, except for destruction.
class PosixFile {
 public:
  // kCreate makes a new file, private to its owner, and fails if the name is taken.
  PosixFile(const std::string& path, Access access);
  ~PosixFile();
  PosixFile(const PosixFile&) = delete;
  PosixFile& operator=(const PosixFile&) = delete;

  // Takes the exclusive flock, which is the lock that libpmemobj takes. False if it is held.
  bool try_flock() const;

  // Takes an exclusive lock that is independent of flock. False if it is held.
  bool try_claim() const;

  // 0 for a device.
  uint64_t bytes() const;
  bool has_name() const;
  bool is_on_tmpfs() const;
  bool is_on_fsdax() const;

  // Whether the file system needs new space for each write, whatever was allocated before.
  bool is_copy_on_write() const;

  void read(void* target, size_t bytes, uint64_t offset) const;
  void write(const void* source, size_t bytes, uint64_t offset) const;

  // Makes the file that long, with space for all of it.
  void allocate(uint64_t bytes) const;

  // Gives a range's blocks back to the file system. False if that cannot be done.
  bool punch_hole(uint64_t offset, uint64_t bytes) const;

  // A shared mapping, read-only after Access::kRead. It outlives this object.
  void* map(size_t bytes) const;

 private:
  std::string path_;
  Access access_;
  int descriptor_;
};

void unmap(void* address, size_t bytes);

// Takes the write faults of a mapped range now. False if it cannot, as before Linux 5.14.
bool populate(void* address, size_t bytes);

}  // namespace rpmem
