#include "bench/bench.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <chrono>
#include <cstdlib>
#include <fstream>
#include <nlohmann/json.hpp>

#include "bench/lu_modes.hpp"
#include "bench/sweep.hpp"

namespace starling::bench {
namespace {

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

constexpr std::array benchmarks{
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
constexpr std::ptrdiff_t run_by_default = 3;

/// The operations of a sweep, and the factor between their sizes. The others repeat one of these on
/// special data, or have no peer but Starling.
constexpr auto swept = std::to_array<std::pair<std::string_view, Index>>({{"gemm", 2},
                                                                          {"complex-gemm", 2},
                                                                          {"trsm", 2},
                                                                          {"syrk", 2},
                                                                          {"lu", 2},
                                                                          {"cholesky", 2},
                                                                          {"qr", 2},
                                                                          {"least-squares", 4},
                                                                          {"mixed", 2},
                                                                          {"cg", 2},
                                                                          {"bicgstab", 2},
                                                                          {"gmres", 2},
                                                                          {"spmv", 4},
                                                                          {"spmm", 4}});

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

void print_newest(const Race& race) {
  const Timing& own = race.timings.front();
  const Timing& timing = race.timings.back();
  const int digits = own.seconds < 1e-5 ? 9 : 7;
  std::string whole_heading;
  std::string whole;
  if (!race.whole.empty()) {
    whole_heading = fmt::format(" {:>11} {:>9}", "s/" + race.whole, "speed-up");
    whole = fmt::format(" {:>11.7f} {:>8.2f}x", timing.whole_seconds,
                        timing.whole_seconds / own.whole_seconds);
  }
  if (race.timings.size() == 1) {
    fmt::print("\n{}\n  {:<34} {:>11} {:>11} {:>11} {:>9} {:>9}{}\n", race.title, "",
               "s/" + race.unit, "first run", "GFLOP/s", "error", "speed-up", whole_heading);
  }
  fmt::print("  {:<34} {:>11.{}f} {:>11.{}f} {:>11.1f} {:>9.1e} {:>8.2f}x{}{}{}\n", timing.name,
             timing.seconds, digits, timing.runs.front(), digits,
             1e-9 * race.flops / timing.seconds, timing.error, timing.seconds / own.seconds, whole,
             timing.right ? "" : "  WRONG", timing.note.empty() ? "" : "  " + timing.note);
  std::fflush(stdout);
}

nlohmann::json to_json(const Race& race) {
  nlohmann::json timings = nlohmann::json::array();
  for (const Timing& timing : race.timings) {
    timings.push_back({{"name", timing.name},
                       {"seconds", timing.seconds},
                       {"runs", timing.runs},
                       {"gflops", 1e-9 * race.flops / timing.seconds},
                       {"error", timing.error},
                       {"right", timing.right},
                       {"speedup", timing.seconds / race.timings.front().seconds},
                       {"note", timing.note}});
    if (race.whole.empty()) continue;
    timings.back()["whole_seconds"] = timing.whole_seconds;
    timings.back()["whole_speedup"] = timing.whole_seconds / race.timings.front().whole_seconds;
  }
  return {{"title", race.title}, {"per", race.unit}, {"timings", timings}};
}

std::string machine_name(const SystemInfo& machine) {
  std::string name = fmt::format("{} cores of {}", machine.allowed_cores, machine.cpu_name);
  for (const GpuInfo& gpu : machine.gpus) {
    if (gpu.workers > 0) name += ", " + gpu.name;
  }
  name += "; scheduler " + machine.scheduler;
  if (const char* cap = std::getenv("STARPU_LIMIT_CUDA_MEM")) {
    name += fmt::format("; Starling's GPU memory capped at {} MiB", cap);
  }
  return name;
}

void print_json(const nlohmann::json& results, int ranks) {
  const nlohmann::json all{
      {"machine", machine_name(system_info())}, {"ranks", ranks}, {"results", results}};
  fmt::print("{}\n", all.dump(2));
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

class Sweep {
 public:
  Sweep(const Request& request, Setting setting) : request_(request), setting_(std::move(setting)) {
    // So that a bad name does not cost the work.
    if (!request.plot.empty() && !std::ofstream(request.plot, std::ios::app))
      throw ArgumentError("--plot: cannot write " + request.plot);
  }

  /// Up to `--n`, or without that until a size has taken long.
  void run(const Benchmark& benchmark, Index growth, Where where) {
    constexpr std::chrono::seconds long_enough(1);
    const Index usual = setting_.has_gpu ? benchmark.n_on_gpu : benchmark.n_on_cpu;
    const Index last = request_.n > 0 ? request_.n : usual;
    setting_.where = where;
    for (Index n = std::min(benchmark.smallest, last);; n = std::min(growth * n, last)) {
      const auto start = std::chrono::steady_clock::now();
      run_at(benchmark, n);
      if (n == last || (request_.n == 0 && std::chrono::steady_clock::now() - start > long_enough))
        break;
    }
    if (!request_.plot.empty()) plot_.save(request_.plot);
  }

  [[nodiscard]] int finish() const {
    if (request_.json) print_json(results_, 1);
    return right_ ? 0 : 1;
  }

 private:
  void run_at(const Benchmark& benchmark, Index n) {
    constexpr int runs_if_small = 15;
    setting_.n = n;
    setting_.fill_seconds = 0;
    if (request_.repeat == 0) setting_.repeat = n <= 4 * benchmark.smallest ? runs_if_small : 3;
    const Race race = benchmark.in_double(setting_);
    for (const Timing& timing : race.timings) right_ = right_ && timing.right;
    nlohmann::json& result = results_.emplace_back(to_json(race));
    result.update({{"operation", benchmark.name}, {"memory", name_of(setting_.where)}, {"n", n}});
    if (const std::optional<double> factor = factor_over_best_peer(race, setting_.where)) {
      result["factor"] = *factor;
      plot_.add(benchmark.name, setting_.where, n, *factor);
    } else if (!request_.plot.empty() && n <= benchmark.smallest) {
      fmt::print(stderr, "starling: {} has no peer here, and is not plotted\n", benchmark.name);
    }
  }

  const Request& request_;
  Setting setting_;
  SweepPlot plot_{machine_name(system_info())};
  nlohmann::json results_ = nlohmann::json::array();
  bool right_ = true;
};

int run_sweep(const Request& request, const Setting& setting) {
  const auto is_swept = [](const Benchmark& each) {
    return std::ranges::count(swept, each.name, &decltype(swept)::value_type::first) > 0;
  };
  if (!request.operation.empty() &&
      !is_swept(*std::ranges::find(benchmarks, request.operation, &Benchmark::name))) {
    throw ArgumentError("--sweep is for bench " + names_where(is_swept));
  }
  Sweep sweep(request, setting);
  for (const auto& [name, growth] : swept) {
    if (!request.operation.empty() && name != request.operation) continue;
    for (const Where where : {Where::device, Where::pinned, Where::pageable}) {
      const bool takes_all = request.where.empty() && setting.has_gpu;
      if (takes_all || where == setting.where)
        sweep.run(*std::ranges::find(benchmarks, name, &Benchmark::name), growth, where);
    }
  }
  return sweep.finish();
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
