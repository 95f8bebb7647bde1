// The library's options, from their names on the command line.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include <starling/solve.hpp>

namespace starling::tools {

/// Of all its values, in their order.
template <class Enum>
std::vector<std::string> names_of() {
  std::vector<std::string> names;
  for (std::string name; (name = to_string(static_cast<Enum>(names.size()))) != "unknown";)
    names.push_back(name);
  return names;
}

/// The parser has checked that a value has this name.
template <class Enum>
Enum named(const std::string& name) {
  const std::vector<std::string> names = names_of<Enum>();
  return static_cast<Enum>(std::ranges::find(names, name) - names.begin());
}

}  // namespace starling::tools
