// A libpmemobj pool whose objects are named by their offsets.
#pragma once

#include <libpmemobj.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

namespace rpmem {

struct Object {
  uint64_t offset;
  uint64_t bytes;
  uint64_t type;
};

// Thread-safe, except for destruction.
class ObjectPool {
 public:
  // Creates a file of `bytes`, fully allocated and private to its owner. On a DAX device, whose
  // header must be zero, `bytes` is 0.
  ObjectPool(const std::string& path, const std::string& layout, size_t bytes);

  // Opens an existing pool of that layout, and finishes what a crash interrupted.
  ObjectPool(const std::string& path, const std::string& layout);

  char* base() const { return reinterpret_cast<char*>(pool_.get()); }

  // Returns the offset of the root object, which is zero in a new pool.
  uint64_t root(size_t bytes);

  // The published objects, but for the root.
  std::vector<Object> objects();

  // Returns the id of an allocation class whose objects take 1 to 64 units, header included.
  unsigned define_class(size_t unit_bytes, unsigned units_per_run);

  // Returns the offset of an object that a crash would forget, or 0 if there is no room. Class 0
  // lets libpmemobj choose.
  uint64_t reserve(size_t bytes, unsigned class_id, uint64_t type);

  // Makes stores to a range durable: on DAX by flushing the CPU's cache, elsewhere by msync.
  void persist(uint64_t offset, size_t bytes, bool dax) const;

  // Makes reserved objects survive a crash, in order: when the last one does, they all do.
  void publish(const std::vector<uint64_t>& offsets);

  // Gives back an object, reserved or published.
  void release(uint64_t offset);

 private:
  std::unique_ptr<PMEMobjpool, decltype(&pmemobj_close)> pool_;
  std::mutex mutex_;
  std::unordered_map<uint64_t, pobj_action> reserved_;
};

}  // namespace rpmem
