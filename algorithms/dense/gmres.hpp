// Flexible GMRES for A·d = r, on one vector in host memory. Its caller applies the preconditioner
// and A, so that many of these can share each pass over the matrix. It keeps the preconditioned
// vectors, since a solve in single precision is not quite linear.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <span>
#include <vector>

#include "codelets/support/codelet.hpp"

namespace starling::algorithms {

/// NaN if an entry is.
template <Scalar T>
double largest_of(std::span<const T> v) {
  // Sizes are in the order of their bits, with NaNs last, and integers compare faster.
  std::uint64_t largest = 0;
  for (const T entry : v)
    largest = std::max(largest, std::bit_cast<std::uint64_t>(double{std::abs(entry)}));
  return std::bit_cast<double>(largest);
}

template <Scalar T>
class Gmres {
 public:
  /// `r` is not zero.
  explicit Gmres(std::span<const T> r) : rotated_r_{extend({r.begin(), r.end()})} {
    first_size_ = std::abs(rotated_r_[0]);
  }

  /// To precondition next.
  [[nodiscard]] std::span<const T> newest() const { return basis_.back(); }
  /// Of the residual, so far.
  [[nodiscard]] double reduction() const { return std::abs(rotated_r_.back()) / first_size_; }
  [[nodiscard]] Index steps() const { return std::ssize(rotations_); }
  /// That would bring it to `wanted`, at the pace of the last few.
  [[nodiscard]] double steps_left(double wanted, Index last_few) const {
    double gained = 0;
    for (const Rotation& rotation : std::span(rotations_).last(last_few))
      gained -= std::log(std::abs(rotation.sine));
    return gained > 0 ? real_of(last_few) * std::log(reduction() / wanted) / gained : HUGE_VAL;
  }

  /// z is the preconditioned `newest()`.
  void step(std::span<const T> z, std::span<const T> a_times_z) {
    directions_.emplace_back(z.begin(), z.end());
    std::vector<T> w(a_times_z.begin(), a_times_z.end());
    std::vector<T> h;
    for (const std::vector<T>& v : basis_) {
      const T dot = std::transform_reduce(
          v.begin(), v.end(), w.begin(), T{}, std::plus{},
          [](T a, T b) { return codelets::times(codelets::conjugated(a), b); });
      add_multiple(-dot, v, w);
      h.push_back(dot);
    }
    h.push_back(extend(std::move(w)));

    const std::size_t last = rotations_.size();
    for (std::size_t i = 0; i < last; ++i) rotations_[i].apply(h[i], h[i + 1]);
    const double length = std::hypot(std::abs(h[last]), std::abs(h[last + 1]));
    rotations_.push_back({h[last] / length, h[last + 1] / length});
    rotations_.back().apply(h[last], h[last + 1]);
    rotated_r_.emplace_back();
    rotations_.back().apply(rotated_r_[last], rotated_r_[last + 1]);
    triangle_.push_back(std::move(h));
  }

  /// x += d.
  void correct(std::span<T> x) const {
    std::vector<T> y = rotated_r_;
    std::vector<T> d(x.size());
    for (std::size_t j = triangle_.size(); j-- > 0;) {
      y[j] /= triangle_[j][j];
      for (std::size_t i = 0; i < j; ++i) y[i] -= triangle_[j][i] * y[j];
      add_multiple(y[j], directions_[j], d);
    }
    add_multiple(T{1}, d, x);
  }

 private:
  struct Rotation {
    T cosine;
    T sine;

    void apply(T& a, T& b) const {
      const T first = codelets::conjugated(cosine) * a + codelets::conjugated(sine) * b;
      b = cosine * b - sine * a;
      a = first;
    }
  };

  static void add_multiple(T factor, std::span<const T> v, std::span<T> sum) {
    for (std::size_t i = 0; i < sum.size(); ++i) sum[i] += codelets::times(factor, v[i]);
  }

  /// Adds v to the basis at unit length, and returns its length.
  T extend(std::vector<T> v) {
    const double largest = largest_of<T>(v);
    double squares = 0;
    if (largest != 0) {
      for (T& entry : v) squares += std::norm(entry /= largest);
      for (T& entry : v) entry /= std::sqrt(squares);
    }
    basis_.push_back(std::move(v));
    return largest * std::sqrt(squares);
  }

  std::vector<std::vector<T>> basis_;
  std::vector<std::vector<T>> directions_;
  std::vector<std::vector<T>> triangle_;  // By columns.
  std::vector<Rotation> rotations_;
  std::vector<T> rotated_r_;
  double first_size_ = 0;
};

}  // namespace starling::algorithms
