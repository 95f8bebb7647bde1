// `bench --sweep`: operations against their peers, at every size and in every kind of memory.
#pragma once

#include "bench/bench.hpp"
#include "bench/race.hpp"

namespace starling::bench {

/// Returns the exit status, as `run` does.
int run_sweep(const Request& request, const Setting& setting);

}  // namespace starling::bench
