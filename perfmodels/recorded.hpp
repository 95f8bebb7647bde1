// The calibrations in perfmodels/recorded/, which the build embeds in the library.
#pragma once

#include <string_view>
#include <vector>

namespace starling::perfmodels {

struct Recording {
  std::string_view gpu;  ///< Copied from the text, so that other cards' files are never parsed.
  std::string_view text;
};

/// In the order of their files' names.
std::vector<Recording> recordings();

}  // namespace starling::perfmodels
