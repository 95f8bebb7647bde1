#include "api/arguments.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "runtime/memory/tiled_matrix.hpp"

namespace starling::api {

void Name::refuse(const std::string& cause) const {
  throw ArgumentError(fmt::format("{}: {} {}", call, argument, cause));
}

std::string Shape::text() const { return fmt::format("{} x {}", rows, columns); }

std::string size_text(double bytes) {
  return bytes < 1 << 30 ? fmt::format("{:.0f} MiB", bytes / (1 << 20))
                         : fmt::format("{:.1f} GiB", bytes / (1 << 30));
}

void check_storage(Name name, const void* data, Shape shape, Index ld, Index element_bytes) {
  if (shape.rows < 0 || shape.columns < 0) name.refuse("has a negative size, " + shape.text());
  if (shape.empty()) return;
  if (ld < shape.rows) {
    name.refuse(fmt::format(
        "has a leading dimension (ld{}) of {}, less than its {} rows (columns, if it is row-major)",
        name.argument.size() == 1 ? name.argument : "", ld, shape.rows));
  }
  const Index step = shape.columns > 1 ? ld : shape.rows;
  if (step > std::numeric_limits<Index>::max() / element_bytes / shape.columns) {
    name.refuse("is too large to address: " + shape.text());
  }
  if (data == nullptr) name.refuse("is a null pointer");
}

void check_square(Name name, Shape a) {
  if (a.rows != a.columns) name.refuse("is not square: " + a.text());
}

void check_ld(Name name, Index ld) {
  if (ld <= runtime::TileShape::largest) return;
  Name{name.call, std::string(name.argument) + ".ld"}.refuse(
      fmt::format("is {}, and must be at most {}", ld, runtime::TileShape::largest));
}

void check_shape(Name name, Shape given, Shape needed) {
  if (given != needed)
    name.refuse(fmt::format("is {}, and must be {}", given.text(), needed.text()));
}

bool overlap(const runtime::Bytes& a, const runtime::Bytes& b) {
  if (a.size() == 0 || b.size() == 0) return false;
  const auto offset = static_cast<Index>(reinterpret_cast<std::uintptr_t>(a.data) -
                                         reinterpret_cast<std::uintptr_t>(b.data));
  if (offset >= b.span() || offset <= -a.span()) return false;
  for (Index j = 0; j < a.columns; ++j) {
    // The last column of b that starts before this one ends is the only one that can reach it.
    const Index begin = offset + j * a.pitch;
    const Index end = begin + a.height;
    if (end <= 0) continue;
    if (std::min((end - 1) / b.pitch, b.columns - 1) * b.pitch + b.height > begin) return true;
  }
  return false;
}

}  // namespace starling::api
