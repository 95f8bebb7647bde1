// The library's options, from their names on the command line.
#pragma once

#include <string>

#include <starling/types.hpp>

namespace starling::tools {

/// The value up to `last` that `to_string` gives this name. The parser has checked that one does.
template <class Enum>
Enum named(const std::string& name, Enum last) {
  while (last != Enum{} && name != to_string(last))
    last = static_cast<Enum>(static_cast<Index>(last) - 1);
  return last;
}

}  // namespace starling::tools
