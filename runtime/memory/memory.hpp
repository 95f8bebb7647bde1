// Where memory lies, and host memory of our own.
#pragma once

#include <cstddef>
#include <memory>

#include "runtime/basics.hpp"

namespace starling::runtime {

struct Location {
  MemoryKind kind = MemoryKind::pageable;
  int device = -1;  ///< CUDA's number, for memory that CUDA knows.

  friend bool operator==(const Location&, const Location&) = default;
  [[nodiscard]] bool is_known_to_cuda() const {
    return kind != MemoryKind::pageable || device >= 0;
  }
};

/// A matrix as bytes: `columns` runs of `height` bytes, `pitch` bytes apart.
struct Bytes {
  std::byte* data = nullptr;
  Index height = 0;
  Index columns = 0;
  Index pitch = 0;

  [[nodiscard]] Index size() const { return height * columns; }
  /// From the first byte to the last.
  [[nodiscard]] Index span() const { return (columns - 1) * pitch + height; }
  template <class T>
  [[nodiscard]] View<T> as() const {
    return {reinterpret_cast<T*>(data), height / Index{sizeof(T)}, columns,
            pitch / Index{sizeof(T)}};
  }
  /// The bytes from `first` up to `end` of each column.
  [[nodiscard]] Bytes rows(Index first, Index end) const {
    return {data + first, end - first, columns, pitch};
  }
};

/// Shorter runs cross the bus well below its speed, so fewer final rows wait for more.
inline constexpr Index least_early_bytes = 8192;

/// Whoever uses the result keeps the promise of a const `T`.
template <class T>
Bytes as_bytes(const View<T>& a) {
  constexpr Index size = sizeof(T);
  if (a.rows == 0 || a.columns == 0) return {};
  return {reinterpret_cast<std::byte*>(const_cast<std::remove_const_t<T>*>(a.data)), a.rows * size,
          a.columns, (a.columns == 1 ? a.rows : a.ld) * size};
}

/// Both in host memory, and of one shape.
void copy_on_host(const Bytes& source, const Bytes& target);

/// Of a tile's copy away from its home.
Index packed_pitch(const Bytes& bytes);
Index capacity_for(const Bytes& bytes);

/// False where reading would be a segmentation fault, as in device memory.
bool is_readable(const void* address);

/// Zeros, aligned to a cache line. Large ones take memory only where they are touched.
std::shared_ptr<std::byte> allocate_zeros(Index bytes);

/// Whole pages of zeros. Throws `std::bad_alloc`.
std::byte* map_pages(Index bytes);
void unmap_pages(void* pages, Index bytes) noexcept;

// These need CUDA; in a build without it, all memory is pageable.

Location locate(const void* address);
void copy_from_device(const void* source, void* target, Index bytes);
/// False if the system refuses.
bool pin(void* pages, Index bytes) noexcept;
void unpin(void* pages) noexcept;

}  // namespace starling::runtime
