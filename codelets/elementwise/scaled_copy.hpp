// B = diag(rows)·A·diag(columns) + shift·I, in the same precision or the other one. The scales are
// powers of two, so only a change to single precision rounds.
#pragma once

#include "codelets/support/plain_complex.hpp"

namespace starling::codelets {

template <Scalar T>
using Single = std::conditional_t<is_complex<T>, std::complex<float>, float>;
template <Scalar T>
using Double = std::conditional_t<is_complex<T>, std::complex<double>, double>;

/// Scales that are left out are ones.
STARLING_ANYWHERE inline double scale_at(View<const double> scales, Index i) {
  return scales.data != nullptr ? scales.data[i] : 1;
}

struct DiagonalShift {
  double value = 0;
  Index offset = 0;  ///< A row of the tile less the column in which it meets the diagonal.
};

template <class To, class From>
STARLING_ANYWHERE To scaled_entry(From entry, double row_scale, double column_scale, double shift) {
  auto value = column_scale * (row_scale * doubled(entry));
  // Entries far below the rounding error become zeros, since cores are slow on subnormal numbers.
  if (sizeof(To) < sizeof(From) && size_of_entry(value) < 0x1p-50) value = {};
  if constexpr (std::floating_point<To>) {
    return static_cast<To>(value + shift);
  } else {
    return rounded_to<To>({value.real + shift, value.imag});
  }
}

template <Scalar From, Scalar To>
struct ScaledCopy {
  static constexpr Kernel kernel{"scaled_copy", precision_of<From>};

  static Cost cost(View<const From> a, View<const double> /*rows*/, View<const double> /*columns*/,
                   View<To> b, DiagonalShift /*shift*/) {
    return {0, bytes_of(a) + bytes_of(b)};
  }
  static void cpu(Cpu& cpu, View<const From> a, View<const double> rows, View<const double> columns,
                  View<To> b, DiagonalShift shift);
  static void cuda(Cuda& cuda, View<const From> a, View<const double> rows,
                   View<const double> columns, View<To> b, DiagonalShift shift);
};

template <Scalar From, Scalar To>
void scaled_copy(Submitter& graph, const Hints& hints, const Tile<From>& a,
                 const Tile<double>& rows, const Tile<double>& columns, const Tile<To>& b,
                 DiagonalShift shift = {}) {
  graph.submit<ScaledCopy<From, To>>(hints, read(a), read(rows), read(columns), write(b), shift);
}

}  // namespace starling::codelets
