// A dense solve with one right-hand side, to double precision's backward error.
#include <fmt/format.h>

#include <numbers>
#include <numeric>

#include "bench/solve_job.hpp"
#include "bench/threaded_blas.hpp"

#if STARLING_CUDA
#include "bench/vendor.hpp"
#endif

namespace starling::bench {
namespace {

/// U·Σ·V, with singular values that fall geometrically. U and V are the orthogonal DCT-IV, with its
/// rows shuffled and their signs at random.
Buffer<double> conditioned_matrix(const Setting& setting) {
  const Index n = setting.n;
  const auto order = static_cast<double>(n);
  const auto orthogonal = [&](unsigned seed, double condition) {
    std::vector<Index> rows(n);
    std::iota(rows.begin(), rows.end(), 0);
    std::shuffle(rows.begin(), rows.end(), std::minstd_rand(seed));
    Buffer<double> q(Where::pageable, n * n);
    const auto fill = [&](Index begin, Index end) {
      for (Index j = begin; j < end; ++j) {
        const double size = std::sqrt(2 / order) *
                            std::pow(condition, -static_cast<double>(j) / std::max(order - 1, 1.0));
        for (Index i = 0; i < n; ++i) {
          const auto turn = static_cast<double>((2 * rows[i] + 1) * (2 * j + 1) % (8 * n));
          q.data()[i + j * n] = std::copysign(size, random_entry(i, seed)) *
                                std::cos(std::numbers::pi * turn / (4 * order));
        }
      }
    };
    in_parallel(n, fill, 8 * n);
    return q;
  };
  const Buffer<double> left = orthogonal(1, setting.condition);
  const Buffer<double> right = orthogonal(2, 1);
  Buffer<double> a(setting.where, n * n);
  gemm(1.0, view(left.data(), n, n), view(right.data(), n, n), 0.0, view(a.data(), n, n));
  return a;
}

}  // namespace

Race race_mixed(const Setting& setting) {
  const Index n = setting.n;
  const auto order = static_cast<double>(n);
  check_fits(3 * order * order * sizeof(double));
  const SolveJob job(setting, setting.condition > 0
                                  ? conditioned_matrix(setting)
                                  : Buffer<double>::random(setting.where, n * n, 1));
  const Buffer<double>& a = job.a;
  const Buffer<double>& x = job.x;
  const Referee& referee = job.referee;
  const std::string matrix =
      setting.condition > 0 ? fmt::format("condition {:g}", setting.condition) : "random";
  Race race{.title = title("Mixed-precision solve, " + matrix, setting, sizeof(double)),
            .flops = job.flops()};

  MixedResult last;
  Referee describing = referee;
  describing.note = [&] {
    return fmt::format("{} iterations, {} of them in GMRES, fallback: {}", last.iterations,
                       last.gmres_iterations, to_string(last.fallback));
  };
  const auto mixed = [&](Placement placement) {
    last = solve_mixed(job.square(), job.column(job.b), job.column(x),
                       {.tile = setting.tile, .placement = placement});
    return std::vector{last.report};
  };
  if (!enter_starling(race, describing, setting, mixed)) return race;
  if (const char* name = "Starling, in double"; setting.wants(name)) {
    race.enter(referee.time({name, [&] { job.factor_and_solve(); }}), setting);
  }

  // Not dgesv, which some releases run on one thread for few right-hand sides.
  if (const auto blas = ThreadedBlas::for_race(setting)) {
    blas->enter(race, referee, setting, [&] { blas->getrf(n, a.data(), x.data()); });
  }
#if STARLING_CUDA
  for (const bool is_mixed : {false, true}) {
    const char* name = is_mixed ? "cuSOLVER, DSgesv" : "cuSOLVER, Xgetrf + Xgetrs";
    if (setting.has_gpu && setting.wants(name)) {
      race.enter(referee.time({name, cusolver_solve(a, job.b, x, is_mixed)}), setting);
    }
  }
#endif
  return race;
}

}  // namespace starling::bench
