#include "bench/lu_modes.hpp"

#include <fmt/format.h>

#include <chrono>
#include <random>

#include "bench/lu_job.hpp"

namespace starling::bench {
namespace {

constexpr std::array every_mode{Mode::automatic, Mode::hybrid, Mode::native, Mode::cpu};

struct ModeTiming {
  Mode mode;
  std::vector<double> runs;
  Mode reported = Mode::automatic;
  bool right = true;

  [[nodiscard]] double seconds() const {
    std::vector<double> sorted = runs;
    std::sort(sorted.begin(), sorted.end());
    return sorted[sorted.size() / 2];
  }
};

struct ModesRow {
  Index n;
  std::vector<ModeTiming> timings;  // The automatic mode's first.

  [[nodiscard]] const ModeTiming& best_forced() const {
    return *std::min_element(timings.begin() + 1, timings.end(), [](const auto& a, const auto& b) {
      return a.seconds() < b.seconds();
    });
  }
  [[nodiscard]] double ratio() const { return timings[0].seconds() / best_forced().seconds(); }
  [[nodiscard]] bool right() const {
    return std::all_of(timings.begin(), timings.end(), [](const auto& each) { return each.right; });
  }
};

std::vector<Mode> possible_modes() {
  const bool gpu = system_info().cuda_workers > 0;
  const bool cores = system_info().cpu_workers > 0;
  std::vector modes{Mode::automatic};
  if (gpu && cores) modes.push_back(Mode::hybrid);
  if (gpu) modes.push_back(Mode::native);
  if (cores) modes.push_back(Mode::cpu);
  return modes;
}

/// Drops a losing mode that would take long at twice the order. The cores' time grows with the
/// whole factorization, and the hybrid's mostly with the panels.
std::vector<Mode> modes_after(const ModesRow& row) {
  std::vector<Mode> modes;
  for (const ModeTiming& timing : row.timings) {
    const bool too_long = (timing.mode == Mode::cpu && 6 * timing.seconds() > 0.5) ||
                          (timing.mode == Mode::hybrid && 4 * timing.seconds() > 2);
    if (!too_long || &timing == &row.best_forced()) modes.push_back(timing.mode);
  }
  return modes;
}

/// The modes take turns in a shuffled order, so that neither a drifting clock rate nor the state
/// that one leaves behind favours another.
template <class T>
ModesRow time_modes(const Setting& setting, const std::vector<Mode>& modes) {
  LuJob<T> job(setting);
  const auto run = [&](ModeTiming& timing) {
    job.reset();
    const auto start = std::chrono::steady_clock::now();
    const Report report = job.factor(timing.mode);
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    timing.runs.push_back(elapsed.count());
    timing.reported = report.mode();
    timing.right = job.error() <= job.bound() && timing.right;
  };

  ModesRow row{setting.n};
  for (const Mode mode : modes) run(row.timings.emplace_back(ModeTiming{mode}));
  std::vector<ModeTiming*> order;
  for (ModeTiming& timing : row.timings) {
    timing.runs.clear();
    run(timing);
    order.push_back(&timing);
  }

  // A contender gets about this long, and a mode that is far behind only the fewest runs.
  constexpr double budget = 0.25;
  constexpr int fewest = 3;
  const double best = row.best_forced().seconds();
  const int rounds = setting.repeat > 0
                         ? setting.repeat
                         : static_cast<int>(std::clamp<double>(budget / best, fewest, 101)) | 1;
  std::mt19937 random(1);
  for (int round = 2; round <= rounds; ++round) {
    std::shuffle(order.begin(), order.end(), random);
    for (ModeTiming* timing : order) run(*timing);
    if (round < fewest || setting.repeat > 0) continue;
    const double far_behind = 2 * row.best_forced().seconds();
    std::erase_if(order, [&](const ModeTiming* timing) {
      return timing->mode != Mode::automatic && timing->seconds() > far_behind;
    });
  }
  return row;
}

void print_row(const ModesRow& row) {
  fmt::print("  {:>7}", row.n);
  for (const Mode mode : every_mode) {
    const auto found = std::find_if(row.timings.begin(), row.timings.end(),
                                    [&](const ModeTiming& timing) { return timing.mode == mode; });
    fmt::print(" {:>11}",
               found == row.timings.end() ? "-" : fmt::format("{:.6f}", found->seconds()));
  }
  fmt::print(" {:>8} {:>17.3f} {:>5}{}\n", to_string(row.timings[0].reported), row.ratio(),
             row.timings[0].runs.size(), row.right() ? "" : "  WRONG");
  std::fflush(stdout);
}

nlohmann::json row_as_json(const ModesRow& row) {
  nlohmann::json result{{"n", row.n},
                        {"chosen", to_string(row.timings[0].reported)},
                        {"best", to_string(row.best_forced().mode)},
                        {"automatic_over_best", row.ratio()},
                        {"right", row.right()}};
  for (const Mode mode : every_mode) result["seconds"][to_string(mode)] = nullptr;
  for (const ModeTiming& timing : row.timings) {
    result["seconds"][to_string(timing.mode)] = timing.seconds();
    result["runs"][to_string(timing.mode)] = timing.runs;
  }
  return result;
}

}  // namespace

template <class T>
nlohmann::json sweep_lu_modes(Setting setting, bool prints) {
  const std::string heading = title(lu_name(setting.pivoting), setting, sizeof(T));
  if (prints) {
    fmt::print("\n{}: median seconds by mode\n  {:>7}", heading, "n");
    for (const Mode mode : every_mode) fmt::print(" {:>11}", to_string(mode));
    fmt::print(" {:>8} {:>17} {:>5}\n", "chosen", "automatic / best", "runs");
  }
  nlohmann::json result{{"title", heading}, {"crossovers", nlohmann::json::array()}};
  std::string words;
  bool right = true;
  Mode leader = Mode::automatic;
  std::vector<Mode> modes = possible_modes();
  const Index last = setting.n;
  for (setting.n = std::min<Index>(256, last);; setting.n = std::min(2 * setting.n, last)) {
    const ModesRow row = time_modes<T>(setting, modes);
    if (prints) print_row(row);
    result["sizes"].push_back(row_as_json(row));
    right = right && row.right();
    if (const Mode best = row.best_forced().mode; best != leader) {
      if (leader != Mode::automatic) {
        result["crossovers"].push_back(
            {{"n", row.n}, {"from", to_string(leader)}, {"to", to_string(best)}});
      }
      words +=
          fmt::format("{}{} from n = {}", words.empty() ? "" : ", then ", to_string(best), row.n);
      leader = best;
    }
    if (setting.n == last) break;
    modes = modes_after(row);
  }
  if (prints) fmt::print("The fastest forced mode is {}.\n", words);
  result["right"] = right;
  return result;
}

template decltype(sweep_lu_modes<float>) sweep_lu_modes<float>;
template decltype(sweep_lu_modes<double>) sweep_lu_modes<double>;

}  // namespace starling::bench
