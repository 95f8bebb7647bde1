#include "bench/sweep.hpp"

#include <algorithm>
#include <chrono>
#include <fstream>
#include <optional>

#include "bench/operations.hpp"
#include "bench/output.hpp"
#include "bench/sweep_plot.hpp"

namespace starling::bench {
namespace {

/// The operations of a sweep, and the factor between their sizes. The others repeat one of these on
/// special data, or have no peer but Starling.
constexpr auto swept = std::to_array<std::pair<std::string_view, Index>>({{"gemm", 2},
                                                                          {"complex-gemm", 2},
                                                                          {"trsm", 2},
                                                                          {"syrk", 2},
                                                                          {"lu", 2},
                                                                          {"complex-lu", 2},
                                                                          {"cholesky", 2},
                                                                          {"qr", 2},
                                                                          {"least-squares", 4},
                                                                          {"mixed", 2},
                                                                          {"cg", 2},
                                                                          {"bicgstab", 2},
                                                                          {"gmres", 2},
                                                                          {"spmv", 4},
                                                                          {"spmm", 4}});

/// Of the peers that start from the same memory. Nothing if none ran.
std::optional<double> factor_over_best_peer(const Race& race, Where where) {
  std::optional<double> best;
  for (const Timing& timing : race.timings) {
    const bool has_head_start =
        where != Where::device && timing.name.find("resident") != std::string::npos;
    if (timing.name.starts_with("Starling") || has_head_start) continue;
    const double factor = timing.whole_seconds / race.timings.front().whole_seconds;
    best = std::min(best.value_or(factor), factor);
  }
  return best;
}

class Sweep {
 public:
  Sweep(const Request& request, Setting setting) : request_(request), setting_(std::move(setting)) {
    // So that a bad name does not cost the work.
    if (!request.plot.empty() && !request.plot.ends_with(".svg"))
      throw ArgumentError("--plot: the name must end in .svg");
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

}  // namespace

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

}  // namespace starling::bench
