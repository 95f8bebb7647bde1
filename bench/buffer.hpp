// An array in the kind of memory that a benchmark asks for.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include <starling/types.hpp>

namespace starling::bench {

enum class Where { pageable, pinned, device };

const char* name_of(Where where);

std::shared_ptr<void> allocate(Where where, Index bytes);
/// Waits for the copy.
void copy_bytes(const void* source, Where from, void* target, Where to, Index bytes);
/// Refuses a benchmark that would take more of the host's memory than there is.
void check_fits(double bytes);
/// Calls `body` with ranges that together cover [0, count), on all cores. `weight` is roughly how
/// many numbers an item touches, since little work is not worth starting threads for.
void in_parallel(Index count, const std::function<void(Index, Index)>& body, Index weight = 1);

/// Uniform in [-1, 1): a multiply-and-shift hash of the position, so threads share no state.
inline double random_entry(std::uint64_t position, std::uint64_t seed) {
  std::uint64_t bits = (position + (seed << 48U)) * 0x9e3779b97f4a7c15U;
  for (int round = 0; round < 2; ++round) bits = (bits ^ (bits >> 31U)) * 0xd6e8feb86659fd93U;
  return static_cast<double>(bits >> 11U) * 0x1p-52 - 1;
}

template <class T>
class Buffer {
 public:
  Buffer(Where where, Index size)
      : where_(where), size_(size), memory_(allocate(where, size * Index{sizeof(T)})) {}
  Buffer(Where where, std::span<const T> values) : Buffer(where, std::ssize(values)) {
    copy_bytes(values.data(), Where::pageable, data(), where, bytes());
  }

  [[nodiscard]] T* data() const { return static_cast<T*>(memory_.get()); }
  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] Index bytes() const { return size_ * Index{sizeof(T)}; }
  [[nodiscard]] Where where() const { return where_; }

  /// Shares the memory.
  [[nodiscard]] Buffer part(Index first, Index size) const {
    Buffer result = *this;
    result.size_ = size;
    result.memory_ = {memory_, data() + first};
    return result;
  }

  void assign(const Buffer& source) const {
    copy_bytes(source.data(), source.where_, data(), where_, bytes());
  }

  /// The same memory if it is of that kind, and otherwise a copy.
  [[nodiscard]] Buffer in(Where where) const {
    if (where == where_) return *this;
    Buffer copy(where, size_);
    copy.assign(*this);
    return copy;
  }
  [[nodiscard]] Buffer on_host() const {
    return where_ == Where::device ? in(Where::pageable) : *this;
  }

  /// Uniform in [-1, 1), and the same for the same seed. Given its `order`, a square matrix gets
  /// that number added to its diagonal, which then dominates.
  void randomize(std::uint64_t seed, Index order = 0) const {
    // Fresh host memory and a copy from it would take seconds for a large array on a GPU.
    const Buffer piece =
        where_ == Where::device ? Buffer(Where::pinned, std::min(size_, Index{1} << 23)) : *this;
    for (Index first = 0; first < size_; first += piece.size()) {
      const Index count = std::min(piece.size(), size_ - first);
      T* const entries = piece.data();
      in_parallel(count, [=](Index begin, Index end) {
        for (Index i = begin; i < end; ++i) {
          entries[i] = static_cast<T>(random_entry(first + i, seed));
        }
      });
      if (order > 0) {
        for (Index i = order - (first + order) % (order + 1); i < count; i += order + 1) {
          entries[i] += static_cast<T>(order);
        }
      }
      copy_bytes(entries, piece.where(), data() + first, where_, count * Index{sizeof(T)});
    }
  }

  static Buffer random(Where where, Index size, std::uint64_t seed) {
    Buffer result(where, size);
    result.randomize(seed);
    return result;
  }

 private:
  Where where_;
  Index size_;
  std::shared_ptr<void> memory_;
};

}  // namespace starling::bench
