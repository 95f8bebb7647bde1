#include "bench/output.hpp"

#include <fmt/format.h>

#include <cstdlib>

namespace starling::bench {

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

}  // namespace starling::bench
