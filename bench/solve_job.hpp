// A dense system with one right-hand side, and the check of its solution's backward error.
#pragma once

#include "bench/race.hpp"

namespace starling::bench {

class SolveJob {
 public:
  SolveJob(const Setting& setting, Buffer<double> matrix)
      : n_(setting.n),
        original_(std::move(matrix)),
        right_side_(times(original_, example::random_vector(n_, 2))),
        norm_of_a_(norm(Norm::infinity, view(original_.data(), n_, n_))),
        a(setting.where, n_ * n_),
        b(setting.where, std::span(right_side_)),
        x(setting.where, n_),
        referee{[this] { reset(); }, [this] { return backward_error(); }, 1e-13, setting.repeat} {}
  SolveJob(const SolveJob&) = delete;
  SolveJob& operator=(const SolveJob&) = delete;

  [[nodiscard]] View<double> square() const { return view(a.data(), n_, n_); }
  [[nodiscard]] View<double> column(const Buffer<double>& v) const { return view(v.data(), n_, 1); }
  [[nodiscard]] double flops() const { return 2 * std::pow(static_cast<double>(n_), 3) / 3; }

  /// The unchecked solve, with its best settings.
  void factor_and_solve() const { lu(square(), {.keep_on_gpu = true}).solve(column(x)); }

 private:
  void reset() const {
    a.assign(original_);
    x.assign(b);
  }

  static double largest_entry(const std::vector<double>& v) {
    double largest = 0;
    for (const double entry : v) {
      if (std::abs(entry) > largest || std::isnan(entry)) largest = std::abs(entry);
    }
    return largest;
  }

  [[nodiscard]] double backward_error() const {
    const Buffer<double> on_host = x.on_host();
    const std::vector<double> solution(on_host.data(), on_host.data() + n_);
    std::vector<double> r = times(original_, solution);
    for (Index i = 0; i < n_; ++i) r[i] -= right_side_[i];
    return largest_entry(r) / (norm_of_a_ * largest_entry(solution) + largest_entry(right_side_));
  }

  Index n_;
  Buffer<double> original_;
  std::vector<double> right_side_;
  double norm_of_a_;

 public:
  // Before each run, A is the matrix again, and x is b.
  const Buffer<double> a;
  const Buffer<double> b;
  const Buffer<double> x;
  const Referee referee;
};

}  // namespace starling::bench
