#include "bench/vendor_loop.hpp"

namespace starling::bench {
namespace {

/// The small least-squares problem of a cycle, which Givens's rotations keep triangular.
class Hessenberg {
 public:
  explicit Hessenberg(double residual) : right_{residual} {}

  /// Returns the norm of the residual.
  double add_column(std::vector<double> h) {
    const auto rotate = [&](std::vector<double>& v, std::size_t i) {
      const auto [c, s] = rotations_[i];
      const double upper = v[i];
      v[i] = c * upper + s * v[i + 1];
      v[i + 1] = c * v[i + 1] - s * upper;
    };
    const std::size_t j = columns_.size();
    for (std::size_t i = 0; i < j; ++i) rotate(h, i);
    const double length = std::hypot(h[j], h[j + 1]);
    rotations_.emplace_back(h[j] / length, h[j + 1] / length);
    rotate(h, j);
    right_.push_back(0);
    rotate(right_, j);
    columns_.push_back(std::move(h));
    return std::abs(right_.back());
  }

  [[nodiscard]] std::vector<double> solution() const {
    std::vector<double> y(right_.begin(), right_.end() - 1);
    for (Index j = std::ssize(y) - 1; j >= 0; --j) {
      y[j] /= columns_[j][j];
      for (Index i = 0; i < j; ++i) y[i] -= columns_[j][i] * y[j];
    }
    return y;
  }

 private:
  std::vector<std::vector<double>> columns_;
  std::vector<std::pair<double, double>> rotations_;
  std::vector<double> right_;
};

}  // namespace

// The host waits once in an iteration, for the new vector's length.
template <class T, int Passes>
Contender vendor_gmres(const SparseSystem<T>& system, Index& iterations) {
  constexpr int m = gmres_restart;
  const auto loop = std::make_shared<VendorLoop<T>>(system);
  const Index n = system.a.rows();
  const Buffer<T> basis = Buffer<T>::random(Where::device, n * (m + 1), 1);
  const auto v = [=](int j) { return basis.part(j * n, n); };
  const Buffer<T> parts(Where::device, Passes * m);
  const Buffer<T> on_host(Where::pinned, Passes * m);
  const Contender times_x = loop->product(loop->x(), v(0));
  std::vector<Contender> next_from;
  next_from.reserve(m);
  for (int j = 0; j < m; ++j) next_from.push_back(loop->product(v(j), v(j + 1), times_x.name));

  const auto arnoldi = [=](int j) {
    const Buffer<T> w = v(j + 1);
    next_from[j].run();
    for (T* h = parts.data(); h < parts.data() + Passes * m; h += m) {
      loop->gemv(CUBLAS_OP_T, 1, basis, j + 1, w.data(), 0, h);
      loop->gemv(CUBLAS_OP_N, -1, basis, j + 1, h, 1, w.data());
    }
    loop->copy(parts, on_host);
    std::vector<double> column(j + 2, 0);
    column.back() = std::sqrt(loop->dot(w, w));
    const auto inverse = static_cast<T>(1 / column.back());
    loop->scale(&inverse, w);
    for (int pass = 0; pass < Passes; ++pass) {
      for (int i = 0; i <= j; ++i) column[i] += on_host.data()[pass * m + i];
    }
    return column;
  };
  const auto iterate = [=](T rr, Index limit) {
    const double target = loop->target(rr);
    Index done = 0;
    while (done < limit) {
      times_x.run();
      loop->axpy(-1, loop->b(), v(0));
      rr = loop->dot(v(0), v(0));
      if (!(rr > target)) break;
      double residual = std::sqrt(rr);
      const auto inverse = static_cast<T>(-1 / residual);
      loop->scale(&inverse, v(0));
      Hessenberg small(residual);
      int j = 0;
      for (; j < m && residual * residual > target; ++j) residual = small.add_column(arnoldi(j));
      std::ranges::transform(small.solution(), on_host.data(),
                             [](double y) { return static_cast<T>(y); });
      loop->copy(on_host, parts);
      loop->gemv(CUBLAS_OP_N, 1, basis, j, parts.data(), 1, loop->x().data());
      done += j;
    }
    return done;
  };
  return {times_x.name, [=, &iterations] { iterations = loop->solve(iterate); }};
}

template decltype(vendor_gmres<float, 1>) vendor_gmres<float, 1>;
template decltype(vendor_gmres<float, 2>) vendor_gmres<float, 2>;
template decltype(vendor_gmres<double, 1>) vendor_gmres<double, 1>;
template decltype(vendor_gmres<double, 2>) vendor_gmres<double, 2>;

}  // namespace starling::bench
