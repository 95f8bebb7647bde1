#include "algorithms/dense/refinement.hpp"

#include "algorithms/dense/gmres.hpp"

namespace starling::algorithms {
namespace {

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
  Refinement(const RefinementJob<T>& job, View<T> residual) : job_(job), r_(residual) {}

  Refined run() {
    began_ = now();
    const double unrefined = start();
    // A step of GMRES costs no more than a plain one, so it takes over early.
    constexpr double brisk = 0.05;
    double error = unrefined;
    for (double before = std::numeric_limits<double>::infinity();;
         before = std::exchange(error, measure())) {
      const bool is_slow = !(error <= brisk * before);
      const bool is_over = result_.gmres_steps > 0 && (is_slow || gave_up_);
      result_.converged = error <= (is_slow || is_over ? job_.accepted : job_.aim);
      if (result_.converged || is_over || !std::isfinite(error)) break;
      is_slow || result_.gmres_steps > 0 ? correct_by_gmres() : correct();
    }
    const bool has_lost = !result_.converged && std::isfinite(unrefined) && !(error <= unrefined);
    result_.backward_error = has_lost ? start() : error;
    return result_;
  }

 private:
  double start() {
    job_.approximate_inverse(job_.b, job_.x);
    return measure();
  }

  /// Sets R = B − A·X and the columns' errors, and returns the worst one.
  double measure() {
    job_.multiply(job_.x, r_);
    for (Index j = 0; j < r_.columns; ++j) {
      for (Index i = 0; i < n_; ++i) r_(i, j) = job_.b(i, j) - r_(i, j);
      const auto size = [&](View<const T> of) { return largest_of<T>(column_of(of, j)); };
      errors_[j] = relative_error(size(r_), job_.norm_of_a, size(job_.x), size(job_.b));
    }
    return largest_of<double>(errors_);
  }

  void correct() {
    job_.approximate_inverse(r_, z_);
    ++result_.steps;
    for (Index j = 0; j < r_.columns; ++j) {
      for (Index i = 0; i < n_ && errors_[j] > job_.aim; ++i) job_.x(i, j) += z_(i, j);
    }
  }

  void correct_by_gmres() {
    const double gmres_aim = std::max(job_.aim, std::numeric_limits<double>::epsilon());
    std::vector<std::pair<Index, Gmres<T>>> open;
    for (Index j = 0; j < r_.columns; ++j) {
      if (errors_[j] > gmres_aim) open.emplace_back(j, column_of(r_, j));
    }
    while (!open.empty()) {
      const View<T> v = r_.block(0, 0, n_, std::ssize(open));
      const View<T> z = z_.block(0, 0, n_, v.columns);
      for (Index c = 0; c < v.columns; ++c) std::ranges::copy(open[c].second.newest(), &v(0, c));
      job_.approximate_inverse(v, z);
      job_.multiply(z, v);
      ++result_.steps;
      ++result_.gmres_steps;
      for (Index c = v.columns - 1; c >= 0; --c) {
        auto& [j, gmres] = open[c];
        gmres.step(column_of(z, c), column_of(v, c));
        // Far enough that the next look finds the step brisk.
        const double wanted = std::min(gmres_aim / errors_[j] / 2, 0.01);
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
  View<T> r_;
  std::vector<T> room_ = std::vector<T>(n_ * job_.b.columns);
  View<T> z_ = view(room_, n_, job_.b.columns);
  std::vector<double> errors_ = std::vector<double>(job_.b.columns);
  Refined result_;
  double began_ = 0;
  bool gave_up_ = false;
};

}  // namespace

// As LAPACK's bound for ?sgesv, it grows with the rounding in the residual.
double accepted_error(Index n, double epsilon) {
  return epsilon * std::clamp(std::sqrt(real_of(n)) / 2, 4.0, 256.0);
}

template <Scalar T>
Refined refine(const RefinementJob<T>& job, View<T> residual) {
  return Refinement<T>(job, residual).run();
}

#define INSTANTIATE(T) template decltype(refine<T>) refine<T>;
STARLING_FOR_EACH_DOUBLE(INSTANTIATE)

}  // namespace starling::algorithms
