#include "codelets/pivot_records.hpp"

#include <algorithm>
#include <numeric>

namespace starling::codelets {

template <Scalar T>
void record_pivots(View<T> panel, int* one_based, View<Pivot> pivots) {
  const int count = narrow(pivots.rows);
  const int rows = narrow(panel.rows);
  for (int i = 0; i < count; ++i) pivots.data[i] = {i, i, i, panel(i, i) == T{0} ? 1 : 0};
  if (one_based == nullptr) return;

  int* source = one_based + count;
  std::iota(source, source + rows, 0);
  for (int i = 0; i < count; ++i) {
    pivots.data[i].row =
        std::clamp(one_based[i] - 1, i, rows - 1);  // A search among NaNs may stray.
    std::swap(source[i], source[pivots.data[i].row]);
  }
  for (int i = 0; i < count; ++i) {
    pivots.data[i].upper_source = source[i];
    pivots.data[i].lower_source = source[pivots.data[i].row];
  }
}

#define INSTANTIATE(T) template void record_pivots(View<T>, int*, View<Pivot>);
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling::codelets
