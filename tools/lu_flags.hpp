// LU's options, from their names on the command line.
#pragma once

#include <string>

#include <starling/options.hpp>

namespace starling::tools {

inline Mode mode_named(const std::string& name) {
  for (const Mode mode : {Mode::hybrid, Mode::native, Mode::cpu}) {
    if (name == to_string(mode)) return mode;
  }
  return Mode::automatic;
}

/// For the solves that follow a factorization in that mode.
inline Placement placement_for(Mode mode) {
  if (mode == Mode::native) return Placement::gpu;
  return mode == Mode::cpu ? Placement::cpu : Placement::automatic;
}

}  // namespace starling::tools
