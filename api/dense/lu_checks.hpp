// The checks of LU's options, and of a solve with its factors.
#pragma once

#include "api/arguments.hpp"

namespace starling::api {

/// The modes that use one kind of processor become placements.
LuOptions checked_lu_options(const LuOptions& given);

/// Refuses a solve after a zero pivot.
void check_regular(Index info, Pivoting pivoting);

}  // namespace starling::api
