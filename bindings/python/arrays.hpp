// Views of the arrays that the package's Python code has laid out for the library. They may lie on
// a GPU, except for pivots and τ.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <algorithm>
#include <span>

#include <starling/view.hpp>

namespace starling::python {

namespace nb = nanobind;

template <class T>
using Array1 = nb::ndarray<T, nb::ndim<1>, nb::c_contig>;

/// Column-major, perhaps with gaps between the columns, which `nb::f_contig` would refuse.
template <class T>
using Array2 = nb::ndarray<T, nb::ndim<2>>;

/// An argument that must have its exact type. nanobind would otherwise make a copy for the first
/// overload that it tries, and the results would be written to that.
constexpr auto exact(const char* name) { return nb::arg(name).noconvert(); }

template <class T>
std::span<T> span_of(const Array1<T>& array) {
  return {array.data(), array.size()};
}

template <class T>
View<T> view_of(const Array2<T>& array) {
  const auto rows = static_cast<Index>(array.shape(0));
  const auto columns = static_cast<Index>(array.shape(1));
  // NumPy gives arbitrary strides to an axis of length 1, and to an empty array.
  if (rows > 1 && columns > 0 && array.stride(0) != 1) {
    throw ArgumentError("the array is not column-major");
  }
  const Index ld = rows > 0 && columns > 1 ? array.stride(1) : std::max<Index>(rows, 1);
  return {array.data(), rows, columns, ld};
}

}  // namespace starling::python
