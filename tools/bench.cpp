// `starling bench`. The benchmarks themselves, and the checks of their names, are in bench/.
#include "bench/bench.hpp"

#include "tools/commands.hpp"
#include "tools/option_names.hpp"
#include "tools/ranks.hpp"
#include "tools/result_files.hpp"

namespace starling::tools {

int run_bench(const BenchArguments& arguments, const SharedFlags& flags) {
  if (flags.trace) check_trace_name(*flags.trace);
  return bench::run({.operation = arguments.operation,
                     .n = arguments.n,
                     .where = arguments.where,
                     .peers = arguments.peers,
                     .single = flags.single(),
                     .tile = flags.tile,
                     .repeat = arguments.repeat,
                     .json = flags.json,
                     .trace = flags.trace.value_or(""),
                     .slow_gpu = arguments.slow_gpu,
                     .placements = arguments.placements,
                     .sweep = arguments.sweep,
                     .plot = arguments.plot,
                     .mode = named<Mode>(arguments.mode),
                     .pivoting = arguments.pivoting == "none" ? Pivoting::none : Pivoting::partial,
                     .modes = arguments.modes,
                     .matrix = arguments.matrix,
                     .columns = arguments.columns,
                     .layout = arguments.layout,
                     .preconditioner = arguments.preconditioner,
                     .condition = arguments.condition,
                     .cluster = cluster() ? &*cluster() : nullptr});
}

}  // namespace starling::tools
