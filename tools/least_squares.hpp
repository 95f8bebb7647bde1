// `starling solve` for a rectangular A, or with `--method qr`.
#pragma once

#include "tools/inputs.hpp"
#include "tools/result_files.hpp"

namespace starling::tools {

int run_least_squares(const SolveArguments& arguments, const SharedFlags& flags, Files& files,
                      ResultFiles& results);

}  // namespace starling::tools
