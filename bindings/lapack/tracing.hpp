// The trace that `STARLING_TRACE` asks for.
#pragma once

#include "bindings/lapack/library.hpp"

namespace starling::lapack {

/// If one is asked for, records from now on, and saves at exit. The runtime must have started.
void start_trace(const Library& starling);

/// For the exit of a process that has called one of our routines.
void explain_missing_trace();

}  // namespace starling::lapack
