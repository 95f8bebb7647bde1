// Pinned host memory, which crosses the bus fastest.
#pragma once

#include <cstddef>
#include <vector>

#include <starling/types.hpp>

namespace starling {

/// Ordinary memory where there is no GPU or the system refuses to pin. Throws `std::bad_alloc`.
STARLING_API void* allocate_pinned(std::size_t bytes);
STARLING_API void free_pinned(void* memory, std::size_t bytes) noexcept;

template <class T>
struct PinnedAllocator {
  using value_type = T;

  PinnedAllocator() = default;
  template <class U>
  PinnedAllocator(const PinnedAllocator<U>& /*other*/) noexcept {}

  T* allocate(std::size_t count) { return static_cast<T*>(allocate_pinned(count * sizeof(T))); }
  void deallocate(T* memory, std::size_t count) noexcept { free_pinned(memory, count * sizeof(T)); }

  friend bool operator==(PinnedAllocator /*a*/, PinnedAllocator /*b*/) { return true; }
};

template <class T>
using PinnedVector = std::vector<T, PinnedAllocator<T>>;

}  // namespace starling
