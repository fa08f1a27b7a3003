#include "object_pool.h"

#include <libpmem.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <tuple>

#include "pages.h"
#include "posix_file.h"

namespace rpmem {

// The errno of an msync that failed on this thread. Inline and exported, so that it is one variable
// even where two class loaders have each loaded this library.
[[gnu::visibility("default")]] inline thread_local int msync_error = 0;

}  // namespace rpmem

// libpmemobj aborts the process when libpmem's function of this name fails. The dynamic linker
// finds this one first, because this library is what loads libpmemobj.
extern "C" [[gnu::visibility("default")]] int pmem_msync(const void* address, size_t bytes) {
  const size_t into_page = reinterpret_cast<uintptr_t>(address) % rpmem::page_bytes();
  char* page = const_cast<char*>(static_cast<const char*>(address)) - into_page;
  if (msync(page, into_page + bytes, MS_SYNC) != 0) rpmem::msync_error = errno;
  return 0;
}

namespace rpmem {
namespace {

// A lane's own redo log holds 40 actions. A longer batch would extend it from the heap, which
// fails in a full pool.
constexpr size_t kActionsPerPublish = 32;

// Each arena keeps a part-used run of each class, so one arena wastes the least.
constexpr unsigned kArena = 1;

// A small heap is checked before every call. A larger one waits this long for each further block,
// which keeps checks under a hundredth of the time.
constexpr size_t kBlocksAlwaysChecked = 32;
constexpr std::chrono::microseconds kPausePerBlock{10};

// Up to this size, an object lies in a run.
constexpr uint64_t kSmallObjectBytes = 64 << 10;

// Among the lanes, and aligned to every page size.
constexpr size_t kProbedPage = 1 << 20;

Error pool_error(const std::string& operation, int code = errno) {
  return {code, operation + ": " + pmemobj_errormsg()};
}

Error disk_error(int code) {
  return {EIO, "a write to its disk failed: " + std::generic_category().message(code)};
}

// Makes a pool of all of an existing file or device.
PMEMobjpool* format(const std::string& path, const std::string& layout) {
  static std::once_flag configured;
  std::call_once(configured, [] {
    // Reading a device's unsafe-shutdown count needs root. Readers' checksums find such damage.
    int enabled = 0;
    if (pmemobj_ctl_set(nullptr, "sds.at_create", &enabled) != 0) throw pool_error("sds.at_create");
    // A release that lacks this setting only allocates the file a second time.
    pmemobj_ctl_set(nullptr, "fallocate.at_create", &enabled);
  });
  // Before 1.11, the call is not thread-safe.
  static std::mutex creating;
  const std::lock_guard lock(creating);
  msync_error = 0;
  PMEMobjpool* pool = pmemobj_create(path.c_str(), layout.c_str(), 0, S_IRUSR | S_IWUSR);
  if (pool == nullptr) {
    const int code = errno;
    throw pool_error("pmemobj_create " + path, code);
  }
  return pool;
}

// libpmemobj would allocate the file under a lock that all pools share.
PMEMobjpool* create(const std::string& path, const std::string& layout, size_t bytes) {
  if (bytes == 0) return format(path, layout);
  const PosixFile file(path, Access::kCreate);
  try {
    file.allocate(bytes);
    return format(path, layout);
  } catch (const Error&) {
    unlink(path.c_str());
    throw;
  }
}

void prepare_to_open(const std::string& path, const std::string& layout) {
  const PosixFile lock(path, Access::kWrite);
  if (!lock.try_flock()) throw Error(EWOULDBLOCK, path + " is open in another process");
  size_t bytes = 0;
  void* base = pmem_map_file(path.c_str(), 0, 0, 0, &bytes, nullptr);
  if (base == nullptr) throw system_error("pmem_map_file " + path);
  const auto unmap = [bytes](void* address) { pmem_unmap(address, bytes); };
  const std::unique_ptr<void, decltype(unmap)> mapping(base, unmap);
  try {
    PoolLayout(static_cast<char*>(base)).prepare_to_open(bytes, layout);
  } catch (const Error& error) {
    throw Error(error.code(), path + ": " + error.what());
  }
}

PMEMobjpool* reopen(const std::string& path, const std::string& layout) {
  prepare_to_open(path, layout);
  msync_error = 0;
  PMEMobjpool* pool = pmemobj_open(path.c_str(), layout.c_str());
  if (pool == nullptr) {
    const int code = errno;
    throw pool_error("pmemobj_open " + path, code);
  }
  return pool;
}

}  // namespace

ObjectPool::ObjectPool(const std::string& path, const std::string& layout)
    : ObjectPool(reopen(path, layout), path) {}

ObjectPool::ObjectPool(const std::string& path, const std::string& layout, size_t bytes)
    : ObjectPool(create(path, layout, bytes), path) {}

ObjectPool::ObjectPool(PMEMobjpool* pool, const std::string& path) : pool_(pool, pmemobj_close) {
  const PosixFile file(path, Access::kRead);
  on_disk_ = file.bytes() > 0 && !file.is_on_tmpfs() && !file.is_on_fsdax();
  try {
    if (msync_error != 0) throw disk_error(msync_error);
    save_descriptor();
    load_objects();
  } catch (const Error& error) {
    throw Error(error.code(), path + ": " + error.what());
  }
}

ObjectPool::~ObjectPool() {
  // Closing writes to the descriptor, which raises SIGBUS once a file system has failed. Memory of
  // our own does not.
  if (on_disk_) {
    const size_t bytes = std::max(page_bytes(), PoolLayout::kDescriptorOffset + descriptor_.size());
    // If this fails, the file's own pages will do.
    std::ignore =
        mmap(base(), bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
  }
  restore_descriptor();
}

template <typename Call>
auto ObjectPool::call(Call body) {
  const bool checked = check();
  msync_error = 0;
  const auto result = body();
  save_descriptor();
  if (msync_error != 0) {
    disk_error_ = msync_error;
    throw disk_error(msync_error);
  }
  if (checked && !free_list_) {
    const int code = errno;
    free_list_ = layout_.find_free_list(reinterpret_cast<uintptr_t>(&pmemobj_open), is_reserved());
    errno = code;
  }
  return result;
}

PoolLayout::IsReserved ObjectPool::is_reserved() const {
  return [this](uint64_t object) { return reserved_.count(object) != 0; };
}

bool ObjectPool::check() {
  if (on_disk_ && disk_error_ == 0) {
    // A file system that has failed refuses write faults: here with an error, later with SIGBUS.
    madvise(base() + kProbedPage, page_bytes(), MADV_DONTNEED);
    if (!populate(base() + kProbedPage, page_bytes()) && errno == EFAULT) disk_error_ = EIO;
  }
  if (disk_error_ != 0) throw disk_error(disk_error_);
  if (damage_) throw Error(*damage_);
  restore_descriptor();
  const auto now = std::chrono::steady_clock::now();
  if (now < next_check_) return false;
  try {
    const PoolLayout::Usage usage = layout_.check_heap();
    if (usage.object_bytes != published_bytes_) {
      throw Error(EUCLEAN, "libpmemobj's record of the space in use is damaged");
    }
    if (free_list_) layout_.repair_free_list(*free_list_, is_reserved());
    next_check_ = now + kPausePerBlock *
                            (std::max(usage.blocks, kBlocksAlwaysChecked) - kBlocksAlwaysChecked);
  } catch (const Error& error) {
    damage_ = error;
    throw;
  }
  return true;
}

void ObjectPool::save_descriptor() {
  std::memcpy(descriptor_.data(), base() + PoolLayout::kDescriptorOffset, descriptor_.size());
}

void ObjectPool::restore_descriptor() {
  char* mapped = base() + PoolLayout::kDescriptorOffset;
  if (std::memcmp(mapped, descriptor_.data(), descriptor_.size()) != 0) {
    std::memcpy(mapped, descriptor_.data(), descriptor_.size());
  }
}

void ObjectPool::load_objects() {
  published_.clear();
  published_bytes_ = 0;
  bool root_is_sound = layout_.root_offset() == 0 && layout_.root_bytes() == 0;
  for (const Object& object : layout_.recover_objects()) {
    published_.emplace(object.offset, object.bytes + sizeof(ObjectHeader));
    published_bytes_ += object.bytes + sizeof(ObjectHeader);
    if (object.offset == layout_.root_offset()) {
      root_is_sound = layout_.root_bytes() > 0 && layout_.root_bytes() <= object.bytes;
    }
  }
  if (!root_is_sound) throw Error(EUCLEAN, "libpmemobj's record of the root object is damaged");
}

uint64_t ObjectPool::root(size_t bytes) {
  const std::lock_guard lock(mutex_);
  restore_descriptor();
  if (bytes > layout_.root_bytes()) {
    if (call([&] { return pmemobj_root(pool_.get(), bytes); }).off == 0) {
      throw pool_error("pmemobj_root");
    }
    load_objects();
  }
  return layout_.root_offset();
}

std::vector<Object> ObjectPool::objects() {
  const std::lock_guard lock(mutex_);
  check();
  std::vector<Object> found = layout_.recover_objects();
  const auto is_root = [&](const Object& object) { return object.offset == layout_.root_offset(); };
  found.erase(std::remove_if(found.begin(), found.end(), is_root), found.end());
  return found;
}

unsigned ObjectPool::define_class(size_t unit_bytes, unsigned units_per_run) {
  const std::lock_guard lock(mutex_);
  pobj_alloc_class_desc description{unit_bytes, 0, units_per_run, POBJ_HEADER_COMPACT, 0};
  const char* name = "heap.alloc_class.new.desc";
  if (call([&] { return pmemobj_ctl_set(pool_.get(), name, &description); }) != 0) {
    throw pool_error(name);
  }
  return description.class_id;
}

uint64_t ObjectPool::reserve(size_t bytes, unsigned class_id, uint64_t type) {
  const std::lock_guard lock(mutex_);
  pobj_action action{};
  const uint64_t flags = POBJ_CLASS_ID(class_id) | POBJ_ARENA_ID(kArena);
  const PMEMoid object =
      call([&] { return pmemobj_xreserve(pool_.get(), &action, bytes, type, flags); });
  if (object.off == 0) {
    if (errno == ENOMEM) return 0;
    throw pool_error("pmemobj_xreserve");
  }
  reserved_.emplace(object.off, Reservation{action, layout_.header_of(object.off).bytes});
  return object.off;
}

void ObjectPool::persist(uint64_t offset, size_t bytes, bool dax) {
  // pmem_is_pmem knows only the mappings that libpmem made itself.
  if (dax) {
    pmem_persist(base() + offset, bytes);
    return;
  }
  msync_error = 0;
  pmem_msync(base() + offset, bytes);
  // Linux reports a failed write once, and then takes the page for clean.
  if (msync_error != 0) disk_error_ = msync_error;
  if (disk_error_ != 0) throw disk_error(disk_error_);
}

void ObjectPool::publish(const std::vector<uint64_t>& offsets) {
  const std::lock_guard lock(mutex_);
  for (size_t first = 0; first < offsets.size(); first += kActionsPerPublish) {
    const size_t end = std::min(first + kActionsPerPublish, offsets.size());
    std::vector<pobj_action> actions;
    for (size_t i = first; i < end; i++) {
      const auto found = reserved_.find(offsets[i]);
      if (found == reserved_.end()) throw Error(EINVAL, "publish: the object is not reserved");
      actions.push_back(found->second.action);
    }
    if (call([&] { return pmemobj_publish(pool_.get(), actions.data(), actions.size()); }) != 0) {
      throw pool_error("pmemobj_publish");
    }
    for (size_t i = first; i < end; i++) {
      const uint64_t bytes = reserved_.extract(offsets[i]).mapped().bytes;
      published_.emplace(offsets[i], bytes);
      published_bytes_ += bytes;
    }
  }
}

void ObjectPool::release(uint64_t offset) {
  const std::lock_guard lock(mutex_);
  if (auto reserved = reserved_.extract(offset)) {
    call([&] {
      pmemobj_cancel(pool_.get(), &reserved.mapped().action, 1);
      return 0;
    });
    return;
  }
  const auto published = published_.extract(offset);
  if (!published) throw Error(EINVAL, "release: there is no such object");
  try {
    call([&] {
      // libpmemobj frees as much as the header says.
      layout_.header_of(offset).bytes = published.mapped();
      PMEMoid object = pmemobj_oid(base() + offset);
      pmemobj_free(&object);
      published_bytes_ -= published.mapped();
      return 0;
    });
  } catch (const Error& error) {
    if (error.code() == EUCLEAN) {
      erase_contents(offset);
      pmem_persist(base() + offset, sizeof(uint64_t));
      pmem_msync(base() + offset, sizeof(uint64_t));
    }
    throw;
  }
  // libpmemobj now keeps its own data at the start of a large object.
  if (published.mapped() <= kSmallObjectBytes) erase_contents(offset);
}

// Damage can make a freed object look published again. A record that starts with zero is invalid.
void ObjectPool::erase_contents(uint64_t offset) {
  std::memset(base() + offset, 0, sizeof(uint64_t));
}

}  // namespace rpmem
