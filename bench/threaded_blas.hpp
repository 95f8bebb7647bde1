// A threaded OpenBLAS as the peer on the cores: the system's, or the file that STARLING_PEER_BLAS
// names, such as the one in NumPy's or SciPy's wheel.
#pragma once

#include <optional>

#include "bench/race.hpp"

namespace starling::bench {

/// Loaded only when it is asked for: its threads start with it, and under `ulimit -v` never end.
class ThreadedBlas {
 public:
  static constexpr const char* name = "OpenBLAS, threaded";

  /// Nothing if the setting has no use for it, or if the system has none.
  static std::optional<ThreadedBlas> for_race(const Setting& setting);

  /// Times `run`, and notes the library's version, kernels and threads.
  void enter(Race& race, const Referee& referee, const Setting& setting, const Run& run) const;

  /// C = op(A)·B + β·C. No matrix here has gaps.
  template <class T>
  void gemm(bool transposes_a, Index m, Index n, Index k, const T* a, const T* b, T beta,
            T* c) const {
    const T one = 1;
    call(by_precision<T>("sgemm_", "dgemm_"), transposes_a ? "T" : "N", "N", &m, &n, &k, &one, a,
         transposes_a ? &k : &m, b, &k, &beta, c, &m, letter, letter);
  }

  /// Returns the pivots. With a right-hand side `x`, it goes on to solve.
  template <class T>
  std::vector<int> getrf(Index n, T* a, T* x = nullptr) const {
    std::vector<Index> wide(n);
    std::vector<int> pivots(n);
    void* const filled = is_wide_ ? static_cast<void*>(wide.data()) : pivots.data();
    const Index one = 1;
    Index info = 0;
    call(by_precision<T>("sgetrf_", "dgetrf_"), &n, &n, a, &n, filled, &info);
    if (x != nullptr) {
      call(by_precision<T>("sgetrs_", "dgetrs_"), "N", &n, &one, a, &n, filled, x, &n, &info,
           letter);
    }
    return is_wide_ ? std::vector<int>(wide.begin(), wide.end()) : pivots;
  }

  /// In the lower triangle.
  template <class T>
  void potrf(Index n, T* a) const {
    Index info = 0;
    call(by_precision<T>("spotrf_", "dpotrf_"), "L", &n, a, &n, &info, letter);
  }

  template <class T>
  void geqrf(Index n, T* a) const {
    const Index size = 256 * n;  // More than any block size needs.
    std::vector<T> tau(n);
    std::vector<T> work(size);
    Index info = 0;
    call(by_precision<T>("sgeqrf_", "dgeqrf_"), &n, &n, a, &n, tau.data(), work.data(), &size,
         &info);
  }

 private:
  static constexpr std::size_t letter = 1;  // The length that Fortran passes with a string.

  explicit ThreadedBlas(void* library);
  [[nodiscard]] void* find(const char* routine) const;

  /// Sizes go by address, and the low half of ours comes first, so they suit either width.
  template <class Result = void, class... Arguments>
  Result call(const char* routine, Arguments... arguments) const {
    void* const address = find(routine);
    if (address == nullptr) throw Error(std::string("the peer's OpenBLAS has no ") + routine);
    return reinterpret_cast<Result (*)(Arguments...)>(address)(arguments...);
  }

  void* library_;
  bool is_wide_;  // Its integers have 64 bits.
};

}  // namespace starling::bench
