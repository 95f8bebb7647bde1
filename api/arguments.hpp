// Checks of arguments that need no runtime. Each throws an `ArgumentError` that names the argument.
#pragma once

#include <cstring>
#include <string>
#include <string_view>

#include <starling/options.hpp>

#include "runtime/memory/memory.hpp"

namespace starling::api {

/// Names an argument in messages, as in "gemm: a".
struct Name {
  std::string_view call;
  std::string_view argument;

  [[noreturn]] void refuse(const std::string& cause) const;
};

struct Shape {
  Index rows = 0;
  Index columns = 0;

  [[nodiscard]] bool empty() const { return rows == 0 || columns == 0; }
  [[nodiscard]] std::string text() const;
  friend bool operator==(const Shape&, const Shape&) = default;
};

template <class A>
Shape shape_of(const A& a) {
  if constexpr (requires { a.rows(); }) {
    return {a.rows(), a.columns()};
  } else {
    return {a.rows, a.columns};
  }
}

/// For messages, such as "1.5 GiB" or "20 MiB".
std::string size_text(double bytes);

void check_storage(Name name, const void* data, Shape shape, Index ld, Index element_bytes);

template <class T>
void check(Name name, const View<T>& a) {
  check_storage(name, a.data, shape_of(a), a.ld, sizeof(T));
}

/// A vector argument as a column of `length`, which a bare pointer is trusted to have.
template <class T>
View<T> column_of(Name name, VectorView<T> vector, Index length) {
  if (vector.size != VectorView<T>::unknown && vector.size != length) {
    name.refuse("has " + std::to_string(vector.size) + " entries, and must have " +
                std::to_string(length));
  }
  const View<T> column = view(vector.data, length, 1);
  check(name, column);
  return column;
}

void check_shape(Name name, Shape given, Shape needed);
void check_square(Name name, Shape a);
/// For a call whose tiles must have several columns, which the BLAS steps over with 32 bits.
void check_ld(Name name, Index ld);

/// Exact, so that blocks of one array pass although their columns interleave.
bool overlap(const runtime::Bytes& a, const runtime::Bytes& b);

template <class T, class U>
void check_apart(Name output, const View<T>& written, std::string_view input, const View<U>& read) {
  if (overlap(runtime::as_bytes(written), runtime::as_bytes(read))) {
    output.refuse("overlaps " + std::string(input));
  }
}

template <class Enum>
void check_enum(Name name, Enum value, Enum last) {
  if (value < Enum{} || value > last) {
    name.refuse("has no value " + std::to_string(static_cast<Index>(value)));
  }
}

/// The caller's options, with the defaults for members that its header did not have.
template <class Settings>
Settings understood(std::string_view call, const Settings& given) {
  static_assert(std::is_trivially_copyable_v<Settings>);
  if (given.size < sizeof given.size || given.size > sizeof(Settings)) {
    Name{call, "options.size"}.refuse("is wrong; was the program built for a newer Starling?");
  }
  Settings options;
  std::memcpy(static_cast<void*>(&options), &given, given.size);
  options.size = sizeof options;
  if constexpr (requires { options.tile; }) {
    if (options.tile < 0) Name{call, "options.tile"}.refuse("is negative");
    check_enum({call, "options.placement"}, options.placement, Placement::gpu);
  }
  if constexpr (requires { options.arithmetic; })
    check_enum({call, "options.arithmetic"}, options.arithmetic, Arithmetic::emulated);
  return options;
}

}  // namespace starling::api
