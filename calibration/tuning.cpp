// Looking at the models, and moving them between machines.
#include <fmt/format.h>

#include <starling/detail/benchmark.hpp>
#include <starling/tuning.hpp>

#include "api/call.hpp"
#include "perfmodels/carry_over.hpp"
#include "planning/blas3_plan.hpp"
#include "planning/cholesky_plan.hpp"
#include "planning/gemm_plan.hpp"
#include "planning/krylov_problem.hpp"
#include "planning/lu_plan.hpp"
#include "planning/lu_solve_plan.hpp"
#include "planning/qr_plan.hpp"

namespace starling {
namespace calibration {
namespace {

using namespace planning;

ModelInfo describe(const std::string& full_name, perfmodels::CurveData data) {
  const std::size_t slash = full_name.find('/');
  ModelInfo info{full_name.substr(slash + 1), full_name.substr(0, slash)};
  for (const auto& bin : data.bins) info.samples += std::ssize(bin.second);
  std::vector<perfmodels::Sample>& largest = data.bins.rbegin()->second;
  std::sort(largest.begin(), largest.end(),
            [](const auto& a, const auto& b) { return a.ratio < b.ratio; });
  if (const perfmodels::Sample& median = largest[(largest.size() - 1) / 2]; median.seconds > 0) {
    info.flops_per_second = median.flops / median.seconds;
    info.bytes_per_second = median.bytes / median.seconds;
  }
  std::sort(data.errors.begin(), data.errors.end());
  if (!data.errors.empty()) info.error = data.errors[data.errors.size() / 2];
  return info;
}

/// The smallest size of a ladder from which the GPU is expected to win at every larger one.
template <class PlanFor>
Index crossover(runtime::Engine& engine, Index largest, PlanFor plan_for) {
  const auto seconds = [&](Placement placement, Index size) {
    return engine.models().predict(plan_for(Planner(machine_of(engine), placement), size).estimate);
  };
  Index from = 0;
  for (Index size = largest; size >= 16; size = size / 8 * 7) {
    if (seconds(Placement::gpu, size) >= seconds(Placement::cpu, size)) break;
    from = size;
  }
  return from;
}

void add_crossovers(runtime::Engine& engine, MemoryKind kind, const char* memory,
                    std::vector<Crossover>& all) {
  all.push_back({"gemm", memory, crossover(engine, 16384, [&](const Planner& planner, Index n) {
                   return plan_gemm<double>(planner, {{n, n, n}, kind, kind, kind, true, 0});
                 })});
  all.push_back({"lu", memory, crossover(engine, 16384, [&](const Planner& planner, Index n) {
                   return plan_lu<double>(planner, {n, n, kind, true, 0});
                 })});
  all.push_back({"cg", memory, crossover(engine, 1 << 24, [&](const Planner& planner, Index rows) {
                   const Index entries = 7 * rows;
                   const MatrixFacts a{rows, entries,
                                       real_of(entries) * (sizeof(double) + sizeof(std::int32_t)),
                                       kind, Residence{}.with(kind)};
                   return plan_sparse(planner,
                                      krylov_problem<double>(algorithms::cg_method, a, {}));
                 })});
}

std::string text_of(const perfmodels::Identity& identity) {
  const std::string host = fmt::format("{} with OpenBLAS {}", identity.cpu, identity.blas);
  return identity.gpu.empty()
             ? host + " and no GPU"
             : fmt::format("{}, and {} with {}", host, identity.gpu, identity.cuda_libraries);
}

}  // namespace
}  // namespace calibration

ModelsInfo models_info() {
  const auto engine = api::current_engine();
  const perfmodels::Calibration known = engine->models().snapshot();
  ModelsInfo info{engine->keeper().store().file(), engine->keeper().store().starpu_folder(),
                  known.complete};
  for (const auto& [name, data] : known.curves) {
    if (!name.starts_with("call/")) info.models.push_back(calibration::describe(name, data));
  }
  if (engine->info().cpu_workers > 0 && engine->gpu_count() > 0) {
    calibration::add_crossovers(*engine, MemoryKind::pageable, "pageable", info.crossovers);
    calibration::add_crossovers(*engine, MemoryKind::pinned, "pinned", info.crossovers);
  }
  return info;
}

template <Scalar T>
double expected_seconds(Routine routine, Index m, Index n, Index k) {
  api::check_enum({"expected_seconds", "routine"}, routine, Routine::apply_q);
  if (std::min({m, n, k}) < 0 || std::max({m, n, k}) > runtime::TileShape::largest) {
    api::Name{"expected_seconds", "each size"}.refuse(
        fmt::format("must be from 0 to {}", runtime::TileShape::largest));
  }
  if (m == 0 || (n == 0 && routine != Routine::cholesky)) return 0;
  const api::NoTraps no_traps;
  const auto engine = api::current_engine();
  const api::Planner planner(api::machine_of(*engine), Placement::automatic);
  constexpr MemoryKind kind = MemoryKind::pageable;
  if (routine == Routine::cholesky) {
    return engine->models().predict(api::plan_cholesky<T>(planner, {m, kind}).estimate);
  }
  if (routine == Routine::cholesky_solve) {
    return api::plan_cholesky_solve<T>(planner, {m, kind, 0, n}).estimate.seconds;
  }
  if (routine == Routine::qr) return api::plan_qr<T>(planner, m, n, kind).estimate.seconds;
  if (routine == Routine::apply_q) {
    k = std::clamp<Index>(k, 1, m);
    return api::plan_apply_q<T>(planner,
                                {.order = k, .memory = kind, .right_sides = n, .more_rows = m - k})
        .estimate.seconds;
  }
  if (routine >= Routine::trsm)
    return api::plan_blas3<T>(planner, routine, {m, kind, 0, n}).estimate.seconds;
  if (routine == Routine::lu_solve) {
    constexpr Index usual_width = 256;
    return api::plan_lu_solve<T>(planner, {{m, kind, true}, {n, kind, true}, usual_width})
        .estimate.seconds;
  }
  const api::GemmProblem product{
      {m, n, std::max<Index>(k, 1)}, kind, kind, kind, true, {}, true, true};
  return engine->models().predict(routine == Routine::gemm
                                      ? api::plan_gemm<T>(planner, product).estimate
                                      : api::plan_lu<T>(planner, {m, n, kind, true}).estimate);
}

STARLING_INSTANTIATE_FUNCTION(expected_seconds)

void export_models(const std::filesystem::path& path) {
  perfmodels::write_calibration(path, api::current_engine()->models().snapshot());
}

Index import_models(const std::filesystem::path& path) {
  const perfmodels::Calibration imported = perfmodels::read_calibration(path);
  const auto engine = api::current_engine();
  const perfmodels::Calibration own = engine->models().snapshot();
  if (!same_but_for_blas(imported.identity, own.identity)) {
    throw ArgumentError(fmt::format("{} is from {}; this machine has {}", path.string(),
                                    calibration::text_of(imported.identity),
                                    calibration::text_of(own.identity)));
  }
  engine->keeper().import(imported);
  return std::ssize(perfmodels::carried_over(imported, {own.identity}).curves);
}

void detail::limit_gpu_rate(double flops_per_second) {
  const auto engine = api::current_engine();
  engine->keeper().stop_saving();
  engine->gpu_rate_limit() = flops_per_second;
}

}  // namespace starling
