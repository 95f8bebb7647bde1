// The one table of the operations that `bench` times.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "bench/race.hpp"

namespace starling::bench {

struct Benchmark {
  std::string_view name;
  Race (*in_single)(const Setting&);
  Race (*in_double)(const Setting&);
  Index smallest;
  Index n_on_cpu;
  Index n_on_gpu;
  Where where_with_gpu = Where::pinned;
  std::array<std::string_view, 3> flags = {};  ///< Those that only some operations take.
  bool runs_on_ranks = false;
};

inline constexpr std::array benchmarks{
    Benchmark{
        "gemm", race_gemm<float>, race_gemm<double>, 64, 4096, 16384, Where::pinned, {}, true},
    Benchmark{"lu",
              race_lu<float>,
              race_lu<double>,
              64,
              4096,
              16384,
              Where::pinned,
              {"--mode", "--modes", "--pivoting"},
              true},
    Benchmark{"cg",
              race_cg<float>,
              race_cg<double>,
              8,
              100,
              216,
              Where::pinned,
              {"--preconditioner"},
              true},
    Benchmark{"complex-gemm", race_complex_gemm<float>, race_complex_gemm<double>, 64, 2048, 8192,
              Where::device},
    Benchmark{"graded-gemm", race_graded_gemm<float>, race_graded_gemm<double>, 64, 4096, 16384,
              Where::device},
    Benchmark{"complex-lu", nullptr, race_complex_lu, 64, 2048, 8192, Where::device},
    Benchmark{"cholesky", race_cholesky<float>, race_cholesky<double>, 64, 4096, 32768},
    Benchmark{"qr", race_qr<float>, race_qr<double>, 64, 4096, 16384},
    Benchmark{"least-squares",
              race_least_squares<float>,
              race_least_squares<double>,
              1024,
              200'000,
              1'000'000,
              Where::device,
              {"--columns"}},
    Benchmark{"trsm", race_trsm<float>, race_trsm<double>, 64, 4096, 16384},
    Benchmark{"syrk", race_syrk<float>, race_syrk<double>, 64, 4096, 16384},
    Benchmark{"mixed", nullptr, race_mixed, 64, 4096, 32768, Where::device, {"--condition"}},
    Benchmark{"solve", nullptr, race_solve, 64, 4096, 16384, Where::pageable},
    Benchmark{"projection", race_projection<float>, race_projection<double>, 64, 100'000,
              1'000'000},
    Benchmark{"short-cg",
              race_short_cg<float>,
              race_short_cg<double>,
              64,
              10'000'000,
              10'000'000,
              Where::pageable,
              {"--preconditioner"}},
    Benchmark{"bicgstab",
              race_bicgstab<float>,
              race_bicgstab<double>,
              8,
              100,
              216,
              Where::pinned,
              {"--preconditioner"},
              true},
    Benchmark{"gmres",
              race_gmres<float>,
              race_gmres<double>,
              8,
              64,
              100,
              Where::device,
              {"--preconditioner"}},
    Benchmark{"rough-cg",
              nullptr,
              race_rough_cg<double>,
              8,
              100,
              216,
              Where::device,
              {"--preconditioner"}},
    Benchmark{"spmm",
              race_spmm<float>,
              race_spmm<double>,
              64,
              64'000,
              1'024'000,
              Where::device,
              {"--matrix", "--columns", "--layout"}},
    Benchmark{"spmv",
              race_spmv<float>,
              race_spmv<double>,
              64,
              1'024'000,
              1'024'000,
              Where::device,
              {"--matrix"}},
    Benchmark{"dgemm", nullptr, race_dgemm, 64, 4096, 16384, Where::pageable},
    Benchmark{"dgesv", nullptr, race_dgesv, 64, 4096, 16384, Where::pageable},
};

/// As in "a, b or c".
template <class Test>
std::string names_where(Test test) {
  std::vector<std::string_view> names;
  for (const Benchmark& each : benchmarks) {
    if (test(each)) names.push_back(each.name);
  }
  if (names.size() == 1) return std::string(names[0]);
  return fmt::format("{} or {}", fmt::join(names.begin(), names.end() - 1, ", "), names.back());
}

}  // namespace starling::bench
