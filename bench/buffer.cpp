#include "bench/buffer.hpp"

#include <fmt/format.h>

#include <array>
#include <cstring>
#include <thread>

#include <starling/memory.hpp>
#include <starling/runtime.hpp>

#if STARLING_CUDA
#include "bench/vendor.hpp"
#endif

namespace starling::bench {

const char* name_of(Where where) {
  return std::array{"pageable", "pinned", "device"}.at(static_cast<std::size_t>(where));
}

std::shared_ptr<void> allocate(Where where, Index bytes) {
  if (where == Where::pinned) {
    return {allocate_pinned(bytes), [bytes](void* memory) { free_pinned(memory, bytes); }};
  }
#if STARLING_CUDA
  if (where == Where::device) {
    void* memory = nullptr;
    require(cudaMalloc(&memory, bytes), "cudaMalloc");
    return {memory, cudaFree};
  }
#endif
  return {::operator new(bytes), [](void* memory) { ::operator delete(memory); }};
}

void copy_bytes(const void* source, [[maybe_unused]] Where from, void* target,
                [[maybe_unused]] Where to, Index bytes) {
  if (source == target) return;
#if STARLING_CUDA
  if (from == Where::device || to == Where::device) {
    require(cudaMemcpy(target, source, bytes, cudaMemcpyDefault), "cudaMemcpy");
    require(cudaDeviceSynchronize(), "cudaMemcpy");
    return;
  }
#endif
  in_parallel(bytes, [&](Index begin, Index end) {
    std::memcpy(static_cast<char*>(target) + begin, static_cast<const char*>(source) + begin,
                end - begin);
  });
}

void check_fits(double bytes) {
  const auto memory = static_cast<double>(system_info().memory_bytes);
  if (bytes > memory) {
    throw ArgumentError(
        fmt::format("at these sizes the benchmark needs {:.1f} GiB, and this machine has {:.1f}",
                    bytes * 0x1p-30, memory * 0x1p-30));
  }
}

void in_parallel(Index count, const std::function<void(Index, Index)>& body, Index weight) {
  const Index parts = count * weight < (1 << 20) ? 1 : system_info().allowed_cores;
  std::vector<std::jthread> threads;
  for (Index part = 1; part < parts; ++part) {
    threads.emplace_back(body, count * part / parts, count * (part + 1) / parts);
  }
  body(0, count / parts);
}

}  // namespace starling::bench
