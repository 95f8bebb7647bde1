#include "runtime/cuda/pulse.hpp"

#include <algorithm>

namespace starling::runtime {

PulseWatcher::PulseWatcher() {
  void* word = nullptr;
  check(cudaHostAlloc(&word, sizeof(Index), cudaHostAllocMapped));
  word_.reset(word);
  *static_cast<Index*>(word) = 0;
}

Index PulseWatcher::repeat(cudaStream_t stream, Index most, const std::function<void()>& pass) {
  // Enough to keep the GPU busy, and few to waste after a stop.
  constexpr Index passes_ahead = 3;
  constexpr double seconds_between_queries = 200e-6;
  auto* const word = static_cast<volatile Index*>(word_.get());
  const Index before = queued_;

  // A kernel that faults sends nothing, so the wait also ends when the stream does.
  const auto may_go_on = [&] {
    for (double query_at = now() + seconds_between_queries;;) {
      const Index seen = std::max(Index{*word}, 2 * before + 1);
      if (seen % 2 == 1 && seen / 2 > before) return false;
      if (queued_ - seen / 2 < passes_ahead) return true;
      if (now() < query_at) continue;
      if (const cudaError_t status = cudaStreamQuery(stream); status != cudaErrorNotReady) {
        check(status);
        return true;
      }
      succeeded(cudaErrorNotReady);
      query_at = now() + seconds_between_queries;
    }
  };
  try {
    while (queued_ - before < most && may_go_on()) {
      remaining_ = most - (queued_ - before);
      current_ = {word, ++queued_};
      pass();
      if (remaining_ > 0) continue;
      check(cudaStreamSynchronize(stream));
      queued_ = std::max(queued_, *word / 2);
      break;
    }
  } catch (...) {
    current_ = {};
    throw;
  }
  current_ = {};
  return queued_ - before;
}

}  // namespace starling::runtime
