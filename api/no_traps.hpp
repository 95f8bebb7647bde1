// Plans divide by zero on purpose, and data may hold NaNs. Neither should stop a program that traps
// such things, as Fortran programs often do, or leave its flags raised. Our error bounds also
// assume rounding to nearest and subnormal numbers, whatever the caller has set.
#pragma once

#include <cfenv>

#include "runtime/basics.hpp"

namespace starling::api {

/// Threads that are started while it lives inherit its setting.
class NoTraps : Immovable {
 public:
  NoTraps() {
    std::fegetenv(&callers_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~NoTraps() { std::fesetenv(&callers_); }

 private:
  std::fenv_t callers_{};
};

}  // namespace starling::api
