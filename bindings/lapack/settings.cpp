#include "bindings/lapack/settings.hpp"

#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace starling::lapack {
namespace {

Index number_from(const char* variable, Index otherwise) {
  const char* const text = std::getenv(variable);
  if (text == nullptr || *text == '\0') return otherwise;
  const char* const end = text + std::strlen(text);
  Index value = 0;
  const auto parsed = std::from_chars(text, end, value);
  if (parsed.ec == std::errc() && parsed.ptr == end && value >= 0) return value;
  std::fprintf(stderr, "starling: %s must be a whole number, so '%s' is ignored\n", variable, text);
  return otherwise;
}

}  // namespace

const Settings& settings() {
  static const Settings read{number_from("STARLING_OFFLOAD_MIN", -1),
                             number_from("STARLING_TILE", 0), number_from("STARLING_VERBOSE", 0),
                             number_from("STARLING_SUMMARY", 0) > 0};
  return read;
}

}  // namespace starling::lapack
