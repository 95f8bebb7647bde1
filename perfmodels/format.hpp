// A calibration as JSON, with one curve on each line.
#pragma once

#include <string>
#include <string_view>

#include "perfmodels/calibration.hpp"

namespace starling::perfmodels {

inline constexpr int format_version = 1;

/// The text may be sound, but only a later release can tell.
class LaterFormat : public Error {
 public:
  using Error::Error;
};

/// Keeps six significant digits. Leaves out samples that `from_text` would refuse, so that one wild
/// timing cannot cost the whole file. Throws `Error` if the peak is out of range.
std::string to_text(const Calibration& calibration);

/// As it stands in a file, where bytes that are not UTF-8 have been replaced.
std::string to_text(const Identity& identity);

/// Checks every value. Throws `LaterFormat`, or `Error` with the cause.
Calibration from_text(std::string_view text);

}  // namespace starling::perfmodels
