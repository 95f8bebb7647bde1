// `starling bench`. The benchmarks themselves, and the checks of their names, are in bench/.
#include "bench/bench.hpp"

#include "tools/commands.hpp"

namespace starling::tools {

int run_bench(const BenchArguments& arguments, const SharedFlags& flags) {
  return bench::run({.operation = arguments.operation,
                     .n = arguments.n,
                     .where = arguments.where,
                     .single = flags.single(),
                     .tile = flags.tile,
                     .repeat = arguments.repeat,
                     .json = flags.json});
}

}  // namespace starling::tools
