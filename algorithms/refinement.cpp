#include "algorithms/refinement.hpp"

#include <array>

#include "algorithms/gmres.hpp"

namespace starling::algorithms {
namespace {

constexpr double aim = std::numeric_limits<double>::epsilon();

template <class T>
std::span<T> column_of(View<T> a, Index j) {
  return {&a(0, j), static_cast<std::size_t>(a.rows)};
}

/// Of ‖r‖, ‖A‖, ‖x‖ and ‖b‖. The wider type holds a product that would overflow.
double relative_error(double r, double a, double x, double b) {
  const long double size = static_cast<long double>(a) * x + b;
  if (!std::isfinite(size)) return std::numeric_limits<double>::quiet_NaN();
  return r == 0 ? 0 : static_cast<double>(r / size);
}

template <Scalar T>
class Refinement {
 public:
  explicit Refinement(const RefinementJob<T>& job) : job_(job) {}

  Refined run() {
    // A step of GMRES costs no more than a plain one, so it takes over early.
    constexpr double brisk = 0.05;
    began_ = now();
    job_.approximate_inverse(job_.b, job_.x);
    for (double before = std::numeric_limits<double>::infinity();;) {
      result_.backward_error = measure();
      const double error = largest_of<double>(errors_);
      const bool is_slow = !(error <= brisk * before);
      const bool is_over = result_.gmres_steps > 0 && (is_slow || gave_up_);
      result_.converged = error <= (is_slow || is_over ? accepted_error(n_) : aim);
      if (result_.converged || is_over || !std::isfinite(error)) return result_;
      is_slow || result_.gmres_steps > 0 ? correct_by_gmres() : correct();
      before = error;
    }
  }

  /// Sets R = B − A·X and the columns' errors, and returns the worst one without scaling.
  double measure() {
    job_.multiply(job_.x, r_);
    std::vector<double> unscaled;
    for (Index j = 0; j < r_.columns; ++j) {
      for (Index i = 0; i < n_; ++i) r_(i, j) = job_.b(i, j) - r_(i, j);
      unscaled.push_back(error_of(j, {.norm = job_.norm_of_a}));
      errors_[j] = unscaled[j];
      if (!job_.equilibrated.rows.empty())
        errors_[j] = largest_of<double>(std::array{unscaled[j], error_of(j, job_.equilibrated)});
    }
    return largest_of<double>(unscaled);
  }

 private:
  template <class Apply>
  static std::span<T> scale(std::span<T> v, std::span<const double> scales, Apply apply) {
    for (std::size_t i = 0; i < scales.size(); ++i) v[i] = apply(v[i], scales[i]);
    return v;
  }
  /// In place. GMRES minimizes the residual of the scaled rows.
  [[nodiscard]] std::span<T> weighed(std::span<T> v) const {
    return scale(v, job_.equilibrated.rows, std::multiplies{});
  }

  double error_of(Index j, const Equilibrated& system) {
    const auto size = [&](View<const T> of, std::span<const double> scales, auto apply) {
      if (scales.empty()) return largest_of<T>(column_of(of, j));
      std::ranges::copy(column_of(of, j), &z_(0, j));
      return largest_of<T>(scale(column_of(z_, j), scales, apply));
    };
    return relative_error(size(r_, system.rows, std::multiplies{}), system.norm,
                          size(job_.x, system.columns, std::divides{}),
                          size(job_.b, system.rows, std::multiplies{}));
  }

  void correct() {
    job_.approximate_inverse(r_, z_);
    ++result_.steps;
    for (Index j = 0; j < r_.columns; ++j) {
      for (Index i = 0; i < n_ && errors_[j] > aim; ++i) job_.x(i, j) += z_(i, j);
    }
  }

  void correct_by_gmres() {
    std::vector<std::pair<Index, Gmres<T>>> open;
    for (Index j = 0; j < r_.columns; ++j) {
      if (errors_[j] > aim) open.emplace_back(j, weighed(column_of(r_, j)));
    }
    while (!open.empty()) {
      const View<T> v = r_.block(0, 0, n_, std::ssize(open));
      const View<T> z = z_.block(0, 0, n_, v.columns);
      for (Index c = 0; c < v.columns; ++c) {
        std::ranges::copy(open[c].second.newest(), &v(0, c));
        scale(column_of(v, c), job_.equilibrated.rows, std::divides{});
      }
      job_.approximate_inverse(v, z);
      job_.multiply(z, v);
      ++result_.steps;
      ++result_.gmres_steps;
      for (Index c = v.columns - 1; c >= 0; --c) {
        auto& [j, gmres] = open[c];
        gmres.step(column_of(z, c), weighed(column_of(v, c)));
        // Far enough that the next look finds the step brisk.
        const double wanted = std::min(aim / errors_[j] / 2, 0.01);
        if (gmres.reduction() > wanted) {
          if (may_go_on(gmres, wanted)) continue;
          gave_up_ = true;
        }
        gmres.correct(column_of(job_.x, j));
        open.erase(open.begin() + c);
      }
    }
  }

  [[nodiscard]] bool may_go_on(const Gmres<T>& gmres, double wanted) const {
    // With many right-hand sides, its vectors take about as much memory as A at most.
    const Index entries = std::max(n_ * n_, Index{1} << 24);
    if (result_.gmres_steps >= std::clamp<Index>(entries / (2 * n_ * r_.columns), 8, 100))
      return false;
    // Even a single small singular value holds it up at first.
    constexpr Index plateau = 3;
    if (gmres.steps() < plateau || now() < job_.deadline) return true;
    const double step_seconds = (now() - began_) / real_of(result_.steps + 1);
    return gmres.steps_left(wanted, plateau) <= std::max(8.0, job_.fallback_seconds / step_seconds);
  }

  const RefinementJob<T>& job_;
  Index n_ = job_.b.rows;
  std::vector<T> room_ = std::vector<T>(2 * n_ * job_.b.columns);
  View<T> r_ = view(room_.data(), n_, job_.b.columns);
  View<T> z_ = view(room_.data() + n_ * job_.b.columns, n_, job_.b.columns);
  std::vector<double> errors_ = std::vector<double>(job_.b.columns);
  Refined result_;
  double began_ = 0;
  bool gave_up_ = false;
};

}  // namespace

// As LAPACK's bound for ?sgesv, it grows with the rounding in the residual.
double accepted_error(Index n) { return aim * std::clamp(std::sqrt(real_of(n)) / 2, 4.0, 256.0); }

template <Scalar T>
Refined refine(const RefinementJob<T>& job) {
  return Refinement<T>(job).run();
}

template <Scalar T>
double backward_error(const RefinementJob<T>& job) {
  return Refinement<T>(job).measure();
}

#define INSTANTIATE(T)                    \
  template decltype(refine<T>) refine<T>; \
  template decltype(backward_error<T>) backward_error<T>;
STARLING_FOR_EACH_DOUBLE(INSTANTIATE)

}  // namespace starling::algorithms
