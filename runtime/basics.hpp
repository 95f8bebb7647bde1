// Small things that every layer from here up needs.
#pragma once

#include <chrono>
#include <complex>
#include <string>
#include <utility>

#include <starling/view.hpp>

/// For explicit instantiations.
#define STARLING_FOR_EACH_SCALAR(apply) \
  apply(float) apply(double) apply(std::complex<float>) apply(std::complex<double>)
#define STARLING_FOR_EACH_DOUBLE(apply) apply(double) apply(std::complex<double>)
/// These name a template of one scalar type, the first with its keyword: `struct Gemm`.
#define STARLING_INSTANTIATE(name)    \
  template name<float>;               \
  template name<double>;              \
  template name<std::complex<float>>; \
  template name<std::complex<double>>;
#define STARLING_INSTANTIATE_FUNCTION(name) \
  STARLING_INSTANCE(name<float>)            \
  STARLING_INSTANCE(name<double>)           \
  STARLING_INSTANCE(name<std::complex<float>>) STARLING_INSTANCE(name<std::complex<double>>)
#define STARLING_INSTANCE(...) template decltype(__VA_ARGS__) __VA_ARGS__;

namespace starling {

/// For members that must stay where they are, or that own something.
class Immovable {
 public:
  Immovable() = default;
  Immovable(const Immovable&) = delete;
  Immovable& operator=(const Immovable&) = delete;

 protected:
  ~Immovable() = default;
};

constexpr Index divide_up(Index value, Index divisor) {
  return value / divisor + (value % divisor > 0 ? 1 : 0);
}

constexpr Index round_up(Index value, Index multiple) {
  return divide_up(value, multiple) * multiple;
}

constexpr double real_of(Index value) { return static_cast<double>(value); }

template <class T>
constexpr double bytes_of(const View<T>& a) {
  return real_of(a.rows) * real_of(a.columns) * sizeof(T);
}

/// A size for a library with 32-bit arguments.
inline int narrow(Index value) {
  if (!std::in_range<int>(value)) {
    throw Error("a tile dimension of " + std::to_string(value) + " does not fit 32 bits");
  }
  return static_cast<int>(value);
}

/// Seconds on a steady clock.
inline double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace starling
