// The matrix that the LU benchmarks factor, and the check of its factors.
#pragma once

#include <limits>
#include <optional>

#include "bench/race.hpp"

namespace starling::bench {

/// Random, and diagonally dominant if it is to be factored without pivoting.
template <class T>
class LuJob {
 public:
  explicit LuJob(const Setting& setting)
      : setting_(setting), a_(room(setting)), pivots_(setting.n), probe_(setting.n) {
    reset();
    if (setting.where == Where::device) original_.emplace(Where::device, a_.size()).assign(a_);
    const auto probe = Buffer<double>::random(Where::pageable, setting.n, 2);
    std::copy_n(probe.data(), setting.n, probe_.begin());
    image_ = times(a_, probe_);
  }

  [[nodiscard]] const Buffer<T>& matrix() const { return a_; }
  [[nodiscard]] std::vector<int>& pivots() { return pivots_; }
  [[nodiscard]] double flops() const { return 2 * order() * order() * order() / 3; }
  [[nodiscard]] double bound() const { return (order() + 10) * std::numeric_limits<T>::epsilon(); }

  /// The cores make the entries anew as fast as they would copy them, in half the memory.
  void reset() const {
    if (original_) {
      a_.assign(*original_);
    } else {
      a_.randomize(1, setting_.pivoting == Pivoting::none ? setting_.n : 0);
    }
  }

  Report factor(Mode mode, Placement placement = Placement::automatic) {
    const LuFactors<T> factors =
        lu(view(a_.data(), setting_.n, setting_.n), {.tile = setting_.tile,
                                                     .placement = placement,
                                                     .mode = mode,
                                                     .pivoting = setting_.pivoting});
    std::copy(factors.pivots().begin(), factors.pivots().end(), pivots_.begin());
    return factors.report();
  }

  /// L·(U·v) must be P·(A·v).
  [[nodiscard]] double error() const {
    std::vector<double> expected = image_;
    for (Index i = 0; i < setting_.n; ++i) std::swap(expected[i], expected.at(pivots_[i] - 1));
    return distance(times(a_, times(a_, probe_, Part::upper), Part::unit_lower), expected);
  }

 private:
  static Buffer<T> room(const Setting& setting) {
    const auto n = static_cast<double>(setting.n);
    check_fits(n * n * sizeof(T));
    return {setting.where, setting.n * setting.n};
  }
  [[nodiscard]] double order() const { return static_cast<double>(setting_.n); }

  Setting setting_;
  Buffer<T> a_;
  std::optional<Buffer<T>> original_;
  std::vector<int> pivots_;
  std::vector<double> probe_;
  std::vector<double> image_;  // A·probe
};

inline const char* lu_name(Pivoting pivoting) {
  return pivoting == Pivoting::none ? "LU without pivoting" : "LU";
}

}  // namespace starling::bench
