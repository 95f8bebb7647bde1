#include "api/dense/lu_checks.hpp"

#include <fmt/format.h>

#include "api/call.hpp"

namespace starling::api {

LuOptions checked_lu_options(const LuOptions& given) {
  LuOptions options = understood("lu", given);
  const Name mode{"lu", "options.mode"};
  check_enum(mode, options.mode, Mode::cpu);
  check_enum({"lu", "options.pivoting"}, options.pivoting, Pivoting::none);
  if (options.mode == Mode::automatic) return options;

  const std::string name = to_string(options.mode);
  const Placement placement = options.mode == Mode::hybrid   ? Placement::automatic
                              : options.mode == Mode::native ? Placement::gpu
                                                             : Placement::cpu;
  if (options.placement != Placement::automatic && options.placement != placement)
    mode.refuse("is " + name + ", which options.placement rules out");
  const auto engine = current_engine();
  if (options.mode != Mode::cpu && !engine->allows(Processor::cuda, placement))
    mode.refuse("is " + name + ", and no GPU is in use: " + engine->info().no_gpu_why);
  if (options.mode != Mode::native && !engine->allows(Processor::cpu, placement))
    mode.refuse("is " + name + ", and the runtime has no CPU worker");
  options.placement = placement;
  return options;
}

void check_regular(Index info, Pivoting pivoting) {
  if (info == 0) return;
  Name{"solve", "the factored matrix"}.refuse(
      pivoting == Pivoting::partial
          ? fmt::format("is singular: U({0}, {0}) is zero", info)
          : fmt::format("has a zero pivot, U({0}, {0}); factor it with pivoting", info));
}

}  // namespace starling::api
