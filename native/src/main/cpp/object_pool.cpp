#include "object_pool.h"

#include <libpmem.h>
#include <sys/stat.h>

#include <algorithm>

#include "error.h"

namespace rpmem {
namespace {

// A lane's own redo log holds 40 actions. A longer batch would extend it from the heap, which
// fails in a full pool.
constexpr size_t kActionsPerPublish = 32;

// Each arena keeps a part-used run of each class, so one arena wastes the least.
constexpr unsigned kArena = 1;

Error pool_error(const std::string& operation, int code = errno) {
  return {code, operation + ": " + pmemobj_errormsg()};
}

PMEMobjpool* create(const std::string& path, const std::string& layout, size_t bytes) {
  // Reading a device's unsafe-shutdown count needs root. Readers' checksums find such damage.
  static std::once_flag configured;
  std::call_once(configured, [] {
    int enabled = 0;
    if (pmemobj_ctl_set(nullptr, "sds.at_create", &enabled) != 0) throw pool_error("sds.at_create");
  });
  PMEMobjpool* pool = pmemobj_create(path.c_str(), layout.c_str(), bytes, S_IRUSR | S_IWUSR);
  if (pool == nullptr) {
    const int code = errno;
    throw pool_error("pmemobj_create " + path, code);
  }
  return pool;
}

PMEMobjpool* reopen(const std::string& path, const std::string& layout) {
  PMEMobjpool* pool = pmemobj_open(path.c_str(), layout.c_str());
  if (pool == nullptr) {
    const int code = errno;
    throw pool_error("pmemobj_open " + path, code);
  }
  return pool;
}

}  // namespace

ObjectPool::ObjectPool(const std::string& path, const std::string& layout)
    : pool_(reopen(path, layout), pmemobj_close) {}

ObjectPool::ObjectPool(const std::string& path, const std::string& layout, size_t bytes)
    : pool_(create(path, layout, bytes), pmemobj_close) {}

uint64_t ObjectPool::root(size_t bytes) {
  const std::lock_guard lock(mutex_);
  const PMEMoid root = pmemobj_root(pool_.get(), bytes);
  if (root.off == 0) throw pool_error("pmemobj_root");
  return root.off;
}

std::vector<Object> ObjectPool::objects() {
  const std::lock_guard lock(mutex_);
  std::vector<Object> found;
  for (PMEMoid at = pmemobj_first(pool_.get()); at.off != 0; at = pmemobj_next(at)) {
    found.push_back({at.off, pmemobj_alloc_usable_size(at), pmemobj_type_num(at)});
  }
  return found;
}

unsigned ObjectPool::define_class(size_t unit_bytes, unsigned units_per_run) {
  const std::lock_guard lock(mutex_);
  pobj_alloc_class_desc description{unit_bytes, 0, units_per_run, POBJ_HEADER_COMPACT, 0};
  if (pmemobj_ctl_set(pool_.get(), "heap.alloc_class.new.desc", &description) != 0) {
    throw pool_error("heap.alloc_class.new.desc");
  }
  return description.class_id;
}

uint64_t ObjectPool::reserve(size_t bytes, unsigned class_id, uint64_t type) {
  const std::lock_guard lock(mutex_);
  pobj_action action{};
  const uint64_t flags = POBJ_CLASS_ID(class_id) | POBJ_ARENA_ID(kArena);
  const PMEMoid object = pmemobj_xreserve(pool_.get(), &action, bytes, type, flags);
  if (object.off == 0) {
    if (errno == ENOMEM) return 0;
    throw pool_error("pmemobj_xreserve");
  }
  reserved_.emplace(object.off, action);
  return object.off;
}

void ObjectPool::persist(uint64_t offset, size_t bytes, bool dax) const {
  // pmemobj_persist aborts the process when msync fails, and pmem_is_pmem knows only the mappings
  // that libpmem made itself.
  if (dax) {
    pmem_persist(base() + offset, bytes);
  } else if (pmem_msync(base() + offset, bytes) != 0) {
    throw system_error("msync");
  }
}

void ObjectPool::publish(const std::vector<uint64_t>& offsets) {
  const std::lock_guard lock(mutex_);
  for (size_t first = 0; first < offsets.size(); first += kActionsPerPublish) {
    const size_t end = std::min(first + kActionsPerPublish, offsets.size());
    std::vector<pobj_action> actions;
    for (size_t i = first; i < end; i++) {
      const auto found = reserved_.find(offsets[i]);
      if (found == reserved_.end()) throw Error(EINVAL, "publish: the object is not reserved");
      actions.push_back(found->second);
    }
    if (pmemobj_publish(pool_.get(), actions.data(), actions.size()) != 0) {
      throw pool_error("pmemobj_publish");
    }
    for (size_t i = first; i < end; i++) reserved_.erase(offsets[i]);
  }
}

void ObjectPool::release(uint64_t offset) {
  const std::lock_guard lock(mutex_);
  const auto found = reserved_.find(offset);
  if (found != reserved_.end()) {
    pmemobj_cancel(pool_.get(), &found->second, 1);
    reserved_.erase(found);
  } else {
    PMEMoid object = pmemobj_oid(base() + offset);
    pmemobj_free(&object);
  }
}

}  // namespace rpmem
