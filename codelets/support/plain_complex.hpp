// Complex numbers whose arithmetic is the same on the host and in a kernel, with none of the calls
// that `std::complex` makes to recover infinities.
#pragma once

#include <cmath>

#include "codelets/support/codelet.hpp"

namespace starling::codelets {

template <class R, std::size_t Alignment = alignof(R)>
struct alignas(Alignment) PlainComplex {
  R real;
  R imag;

  // Not an aggregate: nvcc 13.0 leaves `imag` undefined in `c ? PlainComplex{x} : y` for one.
  PlainComplex() = default;
  STARLING_ANYWHERE constexpr explicit PlainComplex(R x) : real(x), imag(0) {}
  STARLING_ANYWHERE constexpr PlainComplex(R x, R y) : real(x), imag(y) {}

  STARLING_ANYWHERE friend PlainComplex operator+(PlainComplex a, PlainComplex b) {
    return {a.real + b.real, a.imag + b.imag};
  }
  STARLING_ANYWHERE friend PlainComplex operator-(PlainComplex a, PlainComplex b) {
    return {a.real - b.real, a.imag - b.imag};
  }
  STARLING_ANYWHERE friend PlainComplex operator*(PlainComplex a, PlainComplex b) {
    return {a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real};
  }
  STARLING_ANYWHERE friend PlainComplex operator*(R a, PlainComplex b) {
    return {a * b.real, a * b.imag};
  }
};

/// Aligned so that a kernel moves it with one instruction.
template <class R>
using DeviceComplex = PlainComplex<R, 2 * sizeof(R)>;

/// The types that stand for a scalar in host code and in device code.
template <Scalar T>
using Plain = std::conditional_t<is_complex<T>, PlainComplex<Real<T>>, T>;
template <Scalar T>
using Device = std::conditional_t<is_complex<T>, DeviceComplex<Real<T>>, T>;

/// `To` may be any type that stands for T.
template <Scalar T, class To = Plain<T>>
To plain(T value) {
  if constexpr (is_complex<T>) {
    return {value.real(), value.imag()};
  } else {
    return value;
  }
}

/// Holds a scalar of any precision.
using Wide = PlainComplex<double>;

template <std::floating_point R>
STARLING_ANYWHERE R quotient(R a, R b) {
  return a / b;
}

/// Smith's method, which squares nothing and so stays in range.
template <class R, std::size_t Alignment>
STARLING_ANYWHERE PlainComplex<R, Alignment> quotient(PlainComplex<R, Alignment> a,
                                                      PlainComplex<R, Alignment> b) {
  if (std::fabs(b.real) < std::fabs(b.imag)) {
    a = {a.imag, -a.real};
    b = {b.imag, -b.real};
  }
  const R ratio = b.imag / b.real;
  const R divisor = b.real + b.imag * ratio;
  return {(a.real + a.imag * ratio) / divisor, (a.imag - a.real * ratio) / divisor};
}

/// In double precision, and real if the argument is.
template <class D>
STARLING_ANYWHERE auto doubled(D a) {
  if constexpr (std::floating_point<D>) {
    return static_cast<double>(a);
  } else {
    return Wide{a.real, a.imag};
  }
}

template <class D>
STARLING_ANYWHERE Wide widened(D a) {
  if constexpr (std::floating_point<D>) {
    return {a, 0};
  } else {
    return {a.real, a.imag};
  }
}

template <class D>
STARLING_ANYWHERE auto real_part(D a) {
  if constexpr (std::floating_point<D>) {
    return a;
  } else {
    return a.real;
  }
}

template <class D>
STARLING_ANYWHERE D conjugate(D a) {
  if constexpr (!std::floating_point<D>) a.imag = -a.imag;
  return a;
}

template <class D>
STARLING_ANYWHERE D rounded_to(Wide a) {
  if constexpr (std::floating_point<D>) {
    return static_cast<D>(a.real);
  } else {
    return {static_cast<decltype(D::real)>(a.real), static_cast<decltype(D::real)>(a.imag)};
  }
}

STARLING_ANYWHERE inline double squared_modulus(double a) { return a * a; }
STARLING_ANYWHERE inline double squared_modulus(Wide a) {
  return a.real * a.real + a.imag * a.imag;
}

/// The larger part by size: within a factor √2 of the modulus, and never out of range.
STARLING_ANYWHERE inline double magnitude(double a) { return std::fabs(a); }
STARLING_ANYWHERE inline double magnitude(Wide a) {
  return std::fabs(a.real) < std::fabs(a.imag) ? std::fabs(a.imag) : std::fabs(a.real);
}

template <class D>
STARLING_ANYWHERE double modulus_of(D value) {
  if constexpr (std::floating_point<D>) {
    return std::fabs(value);
  } else {
    return std::hypot(value.real, value.imag);
  }
}

/// `magnitude`, but NaN if either part is.
template <class D>
STARLING_ANYWHERE double size_of_entry(D entry) {
  if constexpr (std::floating_point<D>) {
    return magnitude(entry);
  } else {
    return std::isnan(entry.imag) ? entry.imag : magnitude(doubled(entry));
  }
}

STARLING_ANYWHERE inline bool is_finite(Wide a) {
  return std::isfinite(a.real) && std::isfinite(a.imag);
}

}  // namespace starling::codelets
