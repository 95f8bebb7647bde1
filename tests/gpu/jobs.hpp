// Calls of any size whose results are known in closed form, from any kind of memory.
#pragma once

#include "tests/api/new_process.hpp"
#include "tests/sparse.hpp"

namespace starling::tests {

/// Does nothing between placing a job's arrays and making its calls.
struct Plainly {
  template <class Calls>
  void operator()(Calls calls) const {
    calls();
  }
};

inline void expect_all_near(const std::vector<double>& values, double expected) {
  const auto is_wrong = [&](double value) { return !(std::abs(value - expected) < 1e-7); };
  EXPECT_EQ(std::count_if(values.begin(), values.end(), is_wrong), 0) << values.front();
}

/// `around` runs the calls, once their arrays are in place.
template <class Around = Plainly>
Report multiply_ones(Index n, Memory memory, const GemmOptions& options = {}, Around around = {}) {
  std::vector<double> a(n * n, 1.0);
  std::vector<double> c(n * n, 2.0);
  Report report;
  {
    const Placed input(a, memory);
    const Placed output(c, memory);
    const View<double> ones = view(input.span().data(), n, n);
    around([&] { report = gemm(1, ones, ones, 1, view(output.span().data(), n, n), options); });
  }
  expect_all_near(c, static_cast<double>(n + 2));
  return report;
}

/// Solves (n·I + ones)·x = 2n, by `solver(a, x)`.
template <class Solver, class Around>
Report solve_dense(Index n, Memory memory, Solver solver, Around around) {
  std::vector<double> a(n * n, 1.0);
  for (Index i = 0; i < n; ++i) a[i + i * n] += static_cast<double>(n);
  std::vector<double> x(n, 2.0 * static_cast<double>(n));
  Report report;
  {
    const Placed matrix(a, memory);
    const Placed vector(x, memory);
    around([&] {
      report = solver(view(matrix.span().data(), n, n), view(vector.span().data(), n, 1));
    });
  }
  expect_all_near(x, 1);
  return report;
}

template <class Around = Plainly>
Report solve_by_lu(Index n, Memory memory, const LuOptions& options = {}, Around around = {}) {
  const auto solver = [&](View<double> a, View<double> x) {
    const auto factors = lu(a, options);
    factors.solve(x, {.placement = options.placement});
    return factors.report();
  };
  return solve_dense(n, memory, solver, around);
}

template <class Around = Plainly>
Report solve_by_cholesky(Index n, Memory memory, Placement placement = {}, Around around = {}) {
  const auto solver = [&](View<double> a, View<double> x) {
    const auto factor = cholesky(Triangle::lower, a, {.placement = placement});
    factor.solve(x, {.placement = placement});
    return factor.report();
  };
  return solve_dense(n, memory, solver, around);
}

/// On a periodic tridiagonal matrix, whose rows add up to 2.
template <class Around = Plainly>
Report solve_by_cg(int n, Memory memory, Placement placement = {}, Around around = {}) {
  Sparse<double> a(n, [n](int row, auto add) {
    add((row + n - 1) % n, -1);
    add(row, 4);
    add((row + 1) % n, -1);
  });
  std::vector<double> b(n, 2.0);
  std::vector<double> x(n);
  x[0] = 5;  // So that it takes more than one iteration.
  KrylovResult result;
  {
    const Placed starts(a.starts, memory);
    const Placed columns(a.columns, memory);
    const Placed values(a.values, memory);
    const Placed right_side(b, memory);
    const Placed solution(x, memory);
    around([&] {
      result = cg(csr(n, n, starts.span().data(), columns.span().data(), values.span().data()),
                  right_side.span().data(), solution.span().data(),
                  {.tolerance = 1e-12, .placement = placement});
    });
  }
  EXPECT_EQ(result.status, Status::success);
  expect_all_near(x, 1);
  return result.report;
}

/// One call of each family, with matrices of order n.
template <class Around = Plainly>
std::vector<Report> run_each_job(Index n, Memory memory, Placement placement, Around around = {}) {
  return {multiply_ones(n, memory, {.placement = placement}, around),
          solve_by_lu(n, memory, {.placement = placement}, around),
          solve_by_cholesky(n, memory, placement, around),
          solve_by_cg(static_cast<int>(50 * n), memory, placement, around)};
}

inline void expect_mode(const std::vector<Report>& reports, Mode mode) {
  for (std::size_t job = 0; job < reports.size(); ++job) {
    EXPECT_STREQ(to_string(reports[job].mode()), to_string(mode)) << "job " << job;
  }
}

#if STARLING_CUDA
inline constexpr Index mebibyte = Index{1} << 20;

inline Index free_gpu_bytes() {
  std::size_t free = 0;
  std::size_t total = 0;
  EXPECT_EQ(cudaMemGetInfo(&free, &total), cudaSuccess);
  return static_cast<Index>(free);
}

/// Null if CUDA refuses.
inline std::shared_ptr<void> take_gpu_memory(Index bytes) {
  void* memory = nullptr;
  return {cudaMalloc(&memory, bytes) == cudaSuccess ? memory : nullptr, cudaFree};
}
#endif

}  // namespace starling::tests
