#include "codelets/elementwise/norm.hpp"

#include <algorithm>
#include <array>

namespace starling::codelets {
namespace {

template <class Tally, Scalar T>
void include_entry(Tally& tally, T entry) {
  if constexpr (is_complex<T>) {
    tally.include(entry.real(), entry.imag());
  } else {
    tally.include(entry);
  }
}

/// In four interleaved parts, since one would wait for each addition before it began the next.
template <class Tally, Scalar T>
Tally tally_of(View<const T> a) {
  constexpr Index ways = 4;
  std::array<Tally, ways> parts{};
  for (Index j = 0; j < a.columns; ++j) {
    const T* column = &a(0, j);
    Index i = 0;
    for (; i + ways <= a.rows; i += ways) {
      for (Index way = 0; way < ways; ++way) include_entry(parts[way], column[i + way]);
    }
    for (; i < a.rows; ++i) include_entry(parts[0], column[i]);
  }
  for (Index way = 1; way < ways; ++way) parts[0].merge(parts[way]);
  return parts[0];
}

}  // namespace

template <Scalar T, class Tally>
void TallyEntries<T, Tally>::cpu(Cpu& /*cpu*/, View<const T> a, View<Tally> tally) {
  *tally.data = tally_of<Tally>(a);
}

template <Scalar T>
void SumLines<T>::cpu(Cpu& /*cpu*/, Lines lines, View<const T> a, View<double> sums) {
  LargestModulus largest{};
  const auto finish = [&](Index line, SumOfModuli sum) {
    if (sums.rows > 1) sums.data[line] = sum.value;
    largest.include(sum.value);
  };
  if (lines == Lines::columns) {
    for (Index j = 0; j < a.columns; ++j)
      finish(j, tally_of<SumOfModuli>(a.block(0, j, a.rows, 1)));
  } else {
    constexpr Index band = 1024;  // Rows whose sums stay in the first cache.
    for (Index first = 0; first < a.rows; first += band) {
      const Index height = std::min(band, a.rows - first);
      std::array<SumOfModuli, band> of_row{};
      for (Index j = 0; j < a.columns; ++j) {
        const T* column = &a(first, j);
        for (Index i = 0; i < height; ++i) include_entry(of_row[i], column[i]);
      }
      for (Index i = 0; i < height; ++i) finish(first + i, of_row[i]);
    }
  }
  if (sums.rows == 1) *sums.data = largest.value;
}

#define INSTANTIATE(T)                             \
  template struct TallyEntries<T, LargestModulus>; \
  template struct TallyEntries<T, SumOfSquares>;   \
  template struct SumLines<T>;
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling::codelets
