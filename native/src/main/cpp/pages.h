// Anonymous, page-aligned memory.
#pragma once

#include <cstddef>

namespace rpmem {

size_t page_bytes();

// Zeroed memory that a forked child does not inherit: copy-on-write would leave a card writing to
// pages that this process no longer sees. Thread-safe.
void* allocate_pages(size_t bytes);

void free_pages(void* address, size_t bytes);

}  // namespace rpmem
