#include "runtime/memory/memory.hpp"

#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <new>

namespace starling::runtime {

void copy_on_host(const Bytes& source, const Bytes& target) {
  if (source.size() == 0) return;
  if (source.pitch == source.height && target.pitch == target.height) {
    std::memcpy(target.data, source.data, source.size());
    return;
  }
  for (Index j = 0; j < source.columns; ++j) {
    std::memcpy(target.data + j * target.pitch, source.data + j * source.pitch, source.height);
  }
}

// cuBLAS's fastest kernels need aligned columns. Short ones are not worth the padding.
Index packed_pitch(const Bytes& bytes) {
  return bytes.columns > 1 && bytes.height >= 1024 ? round_up(bytes.height, 128) : bytes.height;
}

// In steps of a sixteenth, so that tiles of nearly one size take over each other's allocations.
Index capacity_for(const Bytes& bytes) {
  const Index size = packed_pitch(bytes) * bytes.columns;
  const auto octave = static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(size)));
  return round_up(size, std::max<Index>(octave / 16, 256));
}

bool is_readable(const void* address) {
  char byte = 0;
  const iovec to{&byte, 1};
  const iovec from{const_cast<void*>(address), 1};
  return process_vm_readv(getpid(), &to, 1, &from, 1, 0) == 1 || errno != EFAULT;
}

std::byte* map_pages(Index bytes) {
  const Index length = std::max<Index>(bytes, 1);
  void* pages = mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) throw std::bad_alloc();
  madvise(pages, length, MADV_HUGEPAGE);  // Fewer faults, and twice the speed of pinning.
  return static_cast<std::byte*>(pages);
}

void unmap_pages(void* pages, Index bytes) noexcept { munmap(pages, std::max<Index>(bytes, 1)); }

std::shared_ptr<std::byte> allocate_zeros(Index bytes) {
  constexpr Index cache_line = 64;
  constexpr Index worth_mapping = Index{1} << 20;
  if (bytes >= worth_mapping) {
    return {map_pages(bytes), [bytes](std::byte* pages) { unmap_pages(pages, bytes); }};
  }
  const Index length = round_up(std::max<Index>(bytes, 1), cache_line);
  void* memory = std::aligned_alloc(cache_line, length);
  if (memory == nullptr) throw std::bad_alloc();
  return {static_cast<std::byte*>(std::memset(memory, 0, length)), &std::free};
}

}  // namespace starling::runtime
