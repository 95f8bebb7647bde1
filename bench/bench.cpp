#include "bench/bench.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "bench/lu_modes.hpp"
#include "bench/operations.hpp"
#include "bench/output.hpp"
#include "bench/sweep.hpp"

namespace starling::bench {
namespace {

constexpr std::ptrdiff_t run_by_default = 3;

/// The enumerator in the place that `name` has among `names`, or the first for an empty name.
template <class Enum, class Names>
Enum parse_choice(const char* flag, const std::string& name, const Names& names) {
  const auto found = name.empty() ? names.begin() : std::find(names.begin(), names.end(), name);
  if (found == names.end()) {
    throw ArgumentError(
        fmt::format("{} takes one of {}, not '{}'", flag, fmt::join(names, ", "), name));
  }
  return static_cast<Enum>(found - names.begin());
}

Where parse_where(const std::string& name, bool has_gpu, Where with_gpu) {
  if (name.empty()) return has_gpu ? with_gpu : Where::pageable;
  for (const Where where : {Where::pageable, Where::pinned, Where::device}) {
    if (name != name_of(where)) continue;
    if (where != Where::pageable && !has_gpu) {
      throw ArgumentError(
          fmt::format("--where {} needs a GPU: {}", name, system_info().no_gpu_why));
    }
    return where;
  }
  throw ArgumentError(fmt::format("--where takes pageable, pinned or device, not '{}'", name));
}

void check_flags(const Request& request, const Benchmark& benchmark) {
  const bool forced = request.mode != Mode::automatic;
  for (const std::pair<std::string_view, bool>& flag :
       std::initializer_list<std::pair<std::string_view, bool>>{
           {"--mode", forced},
           {"--modes", request.modes},
           {"--pivoting", request.pivoting != Pivoting::partial},
           {"--condition", request.condition != 0},
           {"--matrix", !request.matrix.empty()},
           {"--columns", request.columns > 0},
           {"--layout", !request.layout.empty()},
           {"--preconditioner", !request.preconditioner.empty()}}) {
    const auto takes_it = [&](const Benchmark& each) {
      return std::ranges::count(each.flags, flag.first) > 0;
    };
    if (flag.second && !takes_it(benchmark)) {
      throw ArgumentError(fmt::format("{} is for bench {}", flag.first, names_where(takes_it)));
    }
  }
  if (request.condition != 0 && request.condition < 1)
    throw ArgumentError("--condition must be at least 1");
  if (request.sweep &&
      (request.placements || request.slow_gpu || request.modes || request.single)) {
    throw ArgumentError(
        "--sweep is in double precision, and takes no --placements, --slow-gpu or --modes");
  }
  if ((forced || request.modes) && (request.placements || request.slow_gpu)) {
    throw ArgumentError(
        "--mode and --modes do not go with --placements or --slow-gpu, which set the placement");
  }
  if (request.modes && (forced || !request.trace.empty())) {
    throw ArgumentError("--modes times every mode at many sizes, so it takes no --mode or --trace");
  }
}

void check_for_ranks(const Request& request, const Benchmark& benchmark) {
  if (!benchmark.runs_on_ranks) {
    throw ArgumentError("on several ranks, bench takes " +
                        names_where(std::mem_fn(&Benchmark::runs_on_ranks)));
  }
  if (request.sweep || request.placements || request.slow_gpu || request.modes ||
      !request.trace.empty() || (!request.where.empty() && request.where != "pageable")) {
    throw ArgumentError(
        "on several ranks, bench has pageable memory, and no --sweep, --placements, --slow-gpu, "
        "--modes or --trace");
  }
}

bool has_peer(const Race& race) {
  const std::string& last = race.timings.back().name;
  return !last.starts_with("Starling") || last == "Starling, in double" ||
         last == "Starling, with Jacobi";
}

Race run_race(const Benchmark& benchmark, bool single, const Setting& setting) {
  if (setting.cluster != nullptr) {
    return (single ? race_on_ranks<float> : race_on_ranks<double>)(benchmark.name, setting);
  }
  return (single ? benchmark.in_single : benchmark.in_double)(setting);
}

int run_modes(const Request& request, Setting setting) {
  setting.repeat = request.repeat;
  nlohmann::json result =
      (request.single ? sweep_lu_modes<float> : sweep_lu_modes<double>)(setting, !request.json);
  result["machine"] = machine_name(system_info());
  if (request.json) fmt::print("{}\n", result.dump(2));
  return result["right"].get<bool>() ? 0 : 1;
}

}  // namespace

std::string operations() {
  return names_where([](const Benchmark& /*each*/) { return true; });
}

int run(const Request& request) {
  const auto wanted = [&](const Benchmark& each) {
    return request.operation.empty() ? &each - benchmarks.data() < run_by_default
                                     : request.operation == each.name;
  };
  const auto* const first = std::find_if(benchmarks.begin(), benchmarks.end(), wanted);
  if (first == benchmarks.end()) {
    throw ArgumentError(fmt::format("bench takes {}, not '{}'", operations(), request.operation));
  }
  if (request.single && first->in_single == nullptr) {
    throw ArgumentError(fmt::format("`bench {}` has no single precision", first->name));
  }
  if (request.n > 0 && request.operation.empty()) {
    throw ArgumentError("--n needs an operation, since for cg it is the side of a cube");
  }
  if (!request.trace.empty() &&
      (request.operation.empty() || request.sweep || request.placements)) {
    throw ArgumentError("--trace needs an operation, and one size");
  }
  check_flags(request, *first);
  const Cluster* const cluster = request.cluster;
  if (cluster != nullptr) check_for_ranks(request, *first);
  const int ranks = cluster != nullptr ? cluster->size() : 1;
  const bool speaks = cluster == nullptr || cluster->rank() == 0;
  const auto pattern = parse_choice<Pattern>("--matrix", request.matrix, pattern_names);
  const auto layout = parse_choice<Layout>("--layout", request.layout, layout_names);
  const auto preconditioner = parse_choice<Preconditioner>(
      "--preconditioner", request.preconditioner, preconditioner_names);
  int gpu_workers = system_info().cuda_workers;
  if (cluster != nullptr) gpu_workers = cluster->broadcast(std::vector{gpu_workers}).front();
  const bool has_gpu = gpu_workers > 0;
  Rivals rivals = request.placements ? Rivals::placements : Rivals::peers;
  if (request.slow_gpu) rivals = Rivals::placements_with_slow_gpu;
  if (rivals != Rivals::peers && (!has_gpu || system_info().cpu_workers == 0)) {
    throw ArgumentError("--placements and --slow-gpu need both CPU and CUDA workers");
  }
  const Where where =
      parse_where(request.where, has_gpu, ranks > 1 ? Where::pageable : first->where_with_gpu);
  if (!request.json && speaks) {
    fmt::print("{}{}\n", ranks > 1 ? fmt::format("{} ranks; rank 0 has ", ranks) : "",
               machine_name(system_info()));
    if (!request.modes) fmt::print("speed-up: how many times as fast Starling is\n");
  }

  const int usual_repeat = rivals == Rivals::peers ? 3 : 7;
  Setting setting{0,
                  where,
                  request.tile,
                  request.repeat > 0 ? request.repeat : usual_repeat,
                  has_gpu,
                  rivals,
                  request.trace,
                  request.peers,
                  request.json || !speaks ? nullptr : print_newest,
                  request.mode,
                  request.pivoting,
                  pattern,
                  request.columns,
                  layout,
                  preconditioner,
                  request.repeat > 0 ? 0 : 0.2,
                  cluster,
                  request.condition};
  if (request.sweep) return run_sweep(request, setting);

  nlohmann::json results = nlohmann::json::array();
  bool right = true;
  for (const Benchmark& benchmark : benchmarks) {
    if (!wanted(benchmark)) continue;
    const bool large = has_gpu && !request.slow_gpu;
    const Index last = request.n > 0 ? request.n : large ? benchmark.n_on_gpu : benchmark.n_on_cpu;
    for (Index n = request.placements ? std::min(benchmark.smallest, last) : last;;
         n = std::min(2 * n, last)) {
      setting.n = n;
      if (request.modes) return run_modes(request, setting);
      const Race race = run_race(benchmark, request.single, setting);
      for (const Timing& timing : race.timings) right = right && timing.right;
      if (speaks && rivals == Rivals::peers && !has_peer(race) && !request.peers.empty() &&
          request.peers[0] != "none") {
        fmt::print(stderr, "starling: --peers matches no peer of this benchmark\n");
      }
      results.push_back(to_json(race));
      if (n == last) break;
    }
  }
  if (request.json && speaks) print_json(results, ranks);
  return right ? 0 : 1;
}

}  // namespace starling::bench
