// What the checked solver's checks cost, beside LU and its solve alone.
#include <fmt/format.h>

#include "bench/solve_job.hpp"

namespace starling::bench {

Race race_solve(const Setting& setting) {
  const auto order = static_cast<double>(setting.n);
  check_fits(3 * order * order * sizeof(double));
  const SolveJob job(setting, Buffer<double>::random(setting.where, setting.n * setting.n, 1));
  Race race{.title = title("Checked solve", setting, sizeof(double)), .flops = job.flops()};

  SolveResult last;
  Referee describing = job.referee;
  describing.note = [&] {
    return fmt::format("{} corrections, 1 / condition {:.1e}", last.iterations,
                       last.reciprocal_condition);
  };
  const auto checked = [&](Placement placement) {
    last = solve(job.square(), job.column(job.b), job.column(job.x),
                 {.tile = setting.tile, .placement = placement});
    return std::vector{last.report};
  };
  if (!enter_starling(race, describing, setting, checked)) return race;
  if (const char* name = "Starling, lu + solve"; setting.wants(name)) {
    race.enter(job.referee.time({name, [&] { job.factor_and_solve(); }}), setting);
  }
  return race;
}

}  // namespace starling::bench
