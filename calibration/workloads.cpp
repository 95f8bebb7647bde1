#include "calibration/workloads.hpp"

#include <algorithm>
#include <random>

#include <starling/starling.hpp>

#include "api/solve/methods.hpp"

namespace starling::calibration {
namespace {

constexpr double too_large = std::numeric_limits<double>::infinity();

template <Scalar T>
double time_gemm(const Arrays<T>& on, Index n, Index tile, Arithmetic arithmetic) {
  if (n * n > on.size) return too_large;
  const View<T> a = view(on.random, n, n);
  return gemm(1, a, a, 1, view(on.second, n, n),
              {.tile = tile, .placement = on.placement, .arithmetic = arithmetic})
      .seconds();
}

/// With a solve, if there are right-hand sides.
template <Scalar T>
double time_lu(const Arrays<T>& on, Index rows, Index columns, LuOptions options,
               Index right_sides = 0) {
  if (rows * columns > on.size) return too_large;
  if (options.mode == Mode::hybrid) {
    if (on.placement == Placement::cpu || system_info().cpu_workers == 0) return too_large;
  } else {
    options.placement = on.placement;
  }
  std::copy_n(on.random, rows * columns, on.first);
  const auto factors = lu(view(on.first, rows, columns), options);
  if (right_sides == 0 || factors.status() != Status::success) return factors.report().seconds();
  std::copy_n(on.random, rows * right_sides, on.second);
  return factors.report().seconds() +
         factors
             .solve(view(on.second, rows, right_sides),
                    {.placement = on.placement, .arithmetic = options.arithmetic})
             .seconds();
}

template <Scalar T>
double time_cholesky(const Arrays<T>& on, Index n, Index tile, Arithmetic arithmetic) {
  if (n * n > on.size) return too_large;
  std::copy_n(on.random, n * n, on.first);
  for (Index i = 0; i < n; ++i) on.first[i + i * n] = static_cast<Real<T>>(2 * n);
  return cholesky(Triangle::lower, view(on.first, n, n),
                  {.tile = tile, .placement = on.placement, .arithmetic = arithmetic})
      .report()
      .seconds();
}

template <Scalar T>
double time_blas3(const Arrays<T>& on, Index n) {
  if (n * n > on.size) return too_large;
  const Options options{.tile = n, .placement = on.placement, .arithmetic = Arithmetic::native};
  const View<T> a = view(on.random, n, n);
  const View<T> c = view(on.first, n, n);
  const double seconds = hemm(Side::left, Triangle::lower, 1, a, a, 0, c, options).seconds();
  trmm(Side::left, Triangle::lower, Diagonal::unit, 1, a, c, options);
  syrk(Triangle::lower, 1, a, 0, c, options);
  copy(transposed(a), c, options);
  return seconds;
}

template <Scalar T>
double time_qr(const Arrays<T>& on, Index tile) {
  const Index rows = 12 * tile;
  if (rows * 2 * tile > on.size) return too_large;
  const Options options{.tile = tile, .placement = on.placement};
  std::copy_n(on.random, rows * 2 * tile, on.first);
  const QrFactors<T> factors = qr(view(on.first, rows, 2 * tile), options);
  factors.form_q(view(on.second, rows, tile), options);
  return factors.report().seconds();
}

/// Only the product is timed, since it reaches larger tiles than the factorizations do.
template <Scalar T>
double time_emulation(const Arrays<T>& on, Index tile) {
  constexpr Arithmetic emulated = Arithmetic::emulated;
  if (on.placement != Placement::gpu) return too_large;
  time_lu(on, 3 * tile, 3 * tile, {.tile = tile, .arithmetic = emulated}, tile);
  time_cholesky(on, 2 * tile, tile, emulated);
  return time_gemm(on, tile, tile, emulated);
}

template <Scalar T>
double time_solve(const Arrays<T>& on, Index tile) {
  const Index n = 3 * tile;
  if (n * n > on.size) return too_large;
  const Method method = DoubleScalar<T> ? Method::mixed : Method::lu;
  const View<T> a = view(on.random, n, n);
  static_cast<void>(bicgstab(
      a, on.random, on.second,
      {.max_iterations = 1, .preconditioner = Preconditioner::none, .placement = on.placement}));
  return solve(a, on.random, on.second, {.tile = tile, .placement = on.placement, .method = method})
      .report.seconds();
}

template <Scalar T>
double time_passes(const Arrays<T>& on, Index n) {
  if (n * n > on.size) return too_large;
  const Options options{.tile = n, .placement = on.placement};
  const double start = now();
  Matrix<T> a(view(on.random, n, n), options);
  scale(2, a, options).wait();
  const double seconds = now() - start;
  // Not timed: each takes no longer than the above, and together they would end the sweep early.
  add(1, view(on.random, n, n), 1, a, options);
  scale_rows(view(on.random, n, 1), a, options);
  for (const Norm which : {Norm::one, Norm::frobenius, Norm::max})
    static_cast<void>(norm(which, a, options));
  return seconds;
}

// The 7-point stencil of a cube, with its rows wrapped into a line: CG is far from done after the
// iterations that are timed. `corner` is its first entry.
template <Scalar T, class Use>
double with_stencil(const Arrays<T>& on, Index rows, float corner, Use use) {
  constexpr Index per_row = 7;
  if (per_row * rows > on.size) return too_large;
  const auto side = static_cast<Index>(std::cbrt(real_of(rows)));
  std::vector<std::int32_t> starts{0};
  std::vector<std::int32_t> columns;
  columns.reserve(per_row * rows);
  for (Index row = 0; row < rows; ++row) {
    for (const Index offset :
         {-side * side, -side, Index{-1}, Index{0}, Index{1}, side, side * side}) {
      if (row + offset < 0 || row + offset >= rows) continue;
      on.first[columns.size()] = offset == 0 ? 6 : -1;
      columns.push_back(narrow(row + offset));
    }
    starts.push_back(narrow(std::ssize(columns)));
  }
  on.first[0] = corner;
  return use(csr(rows, rows, starts, columns, on.first));
}

template <Scalar T>
double time_multigrid(const Arrays<T>& on, Index rows) {
  return with_stencil(on, rows, 6, [&](const CsrView<T>& a) {
    return cg(a, on.random, on.second,
              {.max_iterations = 2,
               .preconditioner = Preconditioner::amg,
               .placement = on.placement})
        .report.seconds();
  });
}

template <Scalar T>
double time_cg(const Arrays<T>& on, Index rows) {
  return with_stencil(on, rows, 6, [&](const CsrView<T>& a) {
    return cg(a, on.random, on.second,
              {.tolerance = 1e-30, .max_iterations = 25, .placement = on.placement})
        .report.seconds();
  });
}

/// Two blocks, rows of different sizes and a preconditioner that is not diagonal reach the steps
/// that `time_cg` does not.
template <Scalar T>
double time_all_iterations(const Arrays<T>& on, Index rows) {
  return with_stencil(on, rows, 100, [&](const CsrView<T>& a) {
    const KrylovOptions options{.tolerance = 1e-30,
                                .max_iterations = 6,
                                .preconditioner = Preconditioner::chebyshev,
                                .tile = rows / 2,
                                .placement = on.placement};
    double longest = 0;
    for (Index i = 0; i < std::ssize(api::methods); ++i) {
      if (!api::methods[i].is_iteration) continue;
      longest = std::max(longest,
                         api::iterate_by(static_cast<Method>(i), a, on.random, on.second, options)
                             .report.seconds());
    }
    return longest;
  });
}

template <Scalar T>
double time_spmm(const Arrays<T>& on, Index rows) {
  return with_stencil(on, rows, 6, [&](const CsrView<T>& a) {
    return spmm(1, a, view(on.random, rows, 4), 0, view(on.second, rows, 4),
                {.placement = on.placement})
        .seconds();
  });
}

}  // namespace

template <Scalar T>
Arrays<T>::Arrays(Index bytes, Placement where, bool is_pinned)
    : size(bytes / Index{sizeof(T)}),
      placement(where),
      pinned(is_pinned ? 3 * size : 0),
      pageable(is_pinned ? 0 : 3 * size),
      random(is_pinned ? pinned.data() : pageable.data()),
      first(random + size),
      second(first + size) {
  std::minstd_rand engine(1);
  std::generate_n(reinterpret_cast<Real<T>*>(random), size * (is_complex<T> ? 2 : 1), [&] {
    return static_cast<Real<T>>(engine()) / static_cast<Real<T>>(1 << 30) - 1;
  });
  std::copy_n(random, size, second);
}

template <Scalar T>
std::span<const Workload<T>> workloads() {
  using enum Teaches;
  using enum Arithmetic;
  using On = const Arrays<T>&;
  // LU's matrices of 12 n rows are as tall as the panels of a large matrix are.
  static constexpr auto table = std::to_array<Workload<T>>({
      {"gemm", codelets, 16, 3, [](On on, Index n) { return time_gemm(on, n, n, native); }},
      {"gemm_emulated", codelets, 256, 1, time_emulation<T>},
      {"substitute", codelets, 32, 3,
       [](On on, Index n) {
         return time_lu(on, n, n, {.tile = n / 4, .arithmetic = native}, n / 4);
       }},
      {"factor_panel", codelets, 16, 3,
       [](On on, Index n) {
         return time_lu(on, 12 * n, 2 * n, {.tile = n, .arithmetic = native});
       }},
      {"factor_unpivoted", codelets, 16, 1,
       [](On on, Index n) {
         return time_lu(on, 12 * n, n, {.tile = n, .pivoting = Pivoting::none});
       }},
      {"factor_on_team", codelets, 16, 1,
       [](On on, Index n) { return time_lu(on, 12 * n, n, {.tile = n, .mode = Mode::hybrid}); }},
      {"factor_diagonal", codelets, 16, 2,
       [](On on, Index n) { return time_cholesky(on, 2 * n, n, native); }},
      {"hemm", codelets, 32, 1, time_blas3<T>},
      {"qr_panel", codelets, 16, 1, time_qr<T>},
      {"scaled_copy", codelets, 32, 1, time_solve<T>},
      {"copy", codelets, 64, 1, time_passes<T>},
      {"spmv", codelets, 2000, 0.5, time_cg<T>},
      {"spmv_chebyshev", codelets, 2000, 0.3, time_all_iterations<T>},
      {"multigrid_set_up", codelets, 500, 0.3, time_multigrid<T>},
      {"spmm", codelets, 2000, 0.5, time_spmm<T>},
      {"gemm", routes, 32, 3, [](On on, Index n) { return time_gemm(on, n, 0, automatic); }},
      {"lu", routes, 32, 3, [](On on, Index n) { return time_lu(on, n, n, {}); }},
      {"cholesky", routes, 32, 2,
       [](On on, Index n) { return time_cholesky(on, n, 0, automatic); }},
      {"cg", routes, 2000, 0.5, time_cg<T>},
  });
  return table;
}

STARLING_INSTANTIATE(struct Arrays)
STARLING_INSTANTIATE_FUNCTION(workloads)

}  // namespace starling::calibration
