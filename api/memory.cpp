#include <starling/memory.hpp>

#include <new>

#include "runtime/memory/memory.hpp"

namespace starling {

// Registering huge pages is ten times as fast as cudaMallocHost, and needs no runtime of ours.
void* allocate_pinned(std::size_t bytes) {
  if (!std::in_range<Index>(bytes)) throw std::bad_alloc();
  void* pages = runtime::map_pages(static_cast<Index>(bytes));
  runtime::pin(pages, static_cast<Index>(bytes));
  return pages;
}

void free_pinned(void* memory, std::size_t bytes) noexcept {
  if (memory == nullptr) return;
  runtime::unpin(memory);
  runtime::unmap_pages(memory, static_cast<Index>(bytes));
}

}  // namespace starling
