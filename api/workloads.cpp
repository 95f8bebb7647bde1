#include "api/workloads.hpp"

#include <algorithm>
#include <limits>
#include <random>

#include <starling/cholesky.hpp>
#include <starling/elementwise.hpp>
#include <starling/gemm.hpp>
#include <starling/lu.hpp>
#include <starling/mixed.hpp>
#include <starling/sparse.hpp>

#include "runtime/basics.hpp"

namespace starling::api {
namespace {

constexpr double too_large = std::numeric_limits<double>::infinity();

}  // namespace

template <Scalar T>
Workloads<T>::Workloads(Index bytes, Placement placement, bool pinned)
    : size_(bytes / Index{sizeof(T)}),
      placement_(placement),
      pinned_(pinned ? 3 * size_ : 0),
      pageable_(pinned ? 0 : 3 * size_),
      random_(pinned ? pinned_.data() : pageable_.data()),
      first_(random_ + size_),
      second_(first_ + size_) {
  std::minstd_rand engine(1);
  auto* parts = reinterpret_cast<Real<T>*>(random_);
  std::generate_n(parts, bytes / Index{sizeof(Real<T>)}, [&] {
    return static_cast<Real<T>>(engine()) / static_cast<Real<T>>(1 << 30) - 1;
  });
  std::copy_n(random_, size_, second_);
}

template <Scalar T>
double Workloads<T>::gemm(Index n, Index tile) {
  if (n * n > size_) return too_large;
  return starling::gemm(1, view(random_, n, n), view(random_, n, n), 1, view(second_, n, n),
                        {.tile = tile, .placement = placement_})
      .seconds();
}

template <Scalar T>
double Workloads<T>::lu(Index rows, Index columns, Index tile) {
  if (rows * columns > size_) return too_large;
  std::copy_n(random_, rows * columns, first_);
  return starling::lu(view(first_, rows, columns), {.tile = tile, .placement = placement_})
      .report()
      .seconds();
}

template <Scalar T>
double Workloads<T>::lu_and_solve(Index n, Index tile) {
  if (n * n > size_) return too_large;
  std::copy_n(random_, n * n, first_);
  const auto factors = starling::lu(view(first_, n, n), {.tile = tile, .placement = placement_});
  if (factors.status() != Status::success) return too_large;
  std::copy_n(random_, n * tile, second_);
  return factors.report().seconds() +
         factors.solve(view(second_, n, tile), {.placement = placement_}).seconds();
}

template <Scalar T>
double Workloads<T>::cholesky(Index n, Index tile) {
  if (n * n > size_) return too_large;
  std::copy_n(random_, n * n, first_);
  for (Index i = 0; i < n; ++i) first_[i + i * n] = static_cast<Real<T>>(2 * n);
  return starling::cholesky(Triangle::lower, view(first_, n, n),
                            {.tile = tile, .placement = placement_})
      .report()
      .seconds();
}

template <Scalar T>
double Workloads<T>::solve_mixed(Index n, Index tile) {
  if constexpr (DoubleScalar<T>) {
    if (n * n <= size_) {
      return starling::solve_mixed(view(random_, n, n), view(random_, n, 1), view(second_, n, 1),
                                   {.tile = tile, .placement = placement_})
          .report.seconds();
    }
  }
  return too_large;
}

template <Scalar T>
double Workloads<T>::copy_and_scale(Index n) {
  if (n * n > size_) return too_large;
  const Options options{.tile = n, .placement = placement_};
  const double start = now();
  Matrix<T> a(view(random_, n, n), options);
  scale(2, a, options).wait();
  const double seconds = now() - start;
  // Not timed: each takes no longer than the above, and together they would end the sweep early.
  add(1, view(random_, n, n), 1, a, options);
  scale_rows(view(random_, n, 1), a, options);
  for (const Norm which : {Norm::one, Norm::frobenius, Norm::max})
    static_cast<void>(norm(which, a, options));
  return seconds;
}

// The 7-point stencil of a cube, with its rows wrapped into a line: CG is far from done after the
// iterations that are timed.
template <Scalar T>
template <class Multiply>
double Workloads<T>::with_stencil(Index rows, Multiply use) {
  constexpr Index per_row = 7;
  if (per_row * rows > size_) return too_large;
  const auto side = static_cast<Index>(std::cbrt(real_of(rows)));
  std::vector<std::int32_t> starts{0};
  std::vector<std::int32_t> columns;
  columns.reserve(per_row * rows);
  for (Index row = 0; row < rows; ++row) {
    for (const Index offset :
         {-side * side, -side, Index{-1}, Index{0}, Index{1}, side, side * side}) {
      if (row + offset < 0 || row + offset >= rows) continue;
      first_[columns.size()] = offset == 0 ? 6 : -1;
      columns.push_back(narrow(row + offset));
    }
    starts.push_back(narrow(std::ssize(columns)));
  }
  return use(csr(rows, rows, starts, columns, first_));
}

template <Scalar T>
double Workloads<T>::cg(Index rows) {
  return with_stencil(rows, [&](const CsrView<T>& a) {
    return starling::cg(a, random_, second_,
                        {.tolerance = 1e-30, .max_iterations = 25, .placement = placement_})
        .report.seconds();
  });
}

template <Scalar T>
double Workloads<T>::spmm(Index rows) {
  return with_stencil(rows, [&](const CsrView<T>& a) {
    return starling::spmm(1, a, view(random_, rows, 4), 0, view(second_, rows, 4),
                          {.placement = placement_})
        .seconds();
  });
}

#define INSTANTIATE(T) template class Workloads<T>;
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling::api
