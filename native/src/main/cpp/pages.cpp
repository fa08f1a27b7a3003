#include "pages.h"

#include <sys/mman.h>
#include <unistd.h>

#include "error.h"

namespace rpmem {

size_t page_bytes() { return static_cast<size_t>(sysconf(_SC_PAGESIZE)); }

void* allocate_pages(size_t bytes) {
  const std::string operation = "mmap of " + std::to_string(bytes) + " bytes";
  void* address = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (address == MAP_FAILED) throw system_error(operation);
  // Both are advice, and a kernel that lacks one still gives usable memory.
  madvise(address, bytes, MADV_DONTFORK);
  madvise(address, bytes, MADV_HUGEPAGE);
  return address;
}

void free_pages(void* address, size_t bytes) { munmap(address, bytes); }

}  // namespace rpmem
