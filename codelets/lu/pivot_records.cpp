#include "codelets/lu/pivot_records.hpp"

#include <algorithm>
#include <numeric>

namespace starling::codelets {

template <Scalar T>
void record_pivots(View<T> panel, int* one_based, View<Pivot> pivots) {
  const int count = narrow(pivots.rows);
  const int rows = narrow(panel.rows);
  for (int i = 0; i < count; ++i) pivots.data[i] = Pivot::in_place(i, plain(panel(i, i)));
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

template <Scalar T>
void NoteNonFinite<T>::cpu(Cpu& /*cpu*/, View<const T> a, View<Pivot> pivots) {
  for (Index j = 0; j < a.columns; ++j) {
    for (Index i = 0; i < a.rows; ++i) {
      pivots.data->flaws |= Pivot::flaws_of(plain(a(i, j))) & Pivot::not_finite;
    }
  }
}

#define INSTANTIATE(T)                                     \
  template void record_pivots(View<T>, int*, View<Pivot>); \
  template struct NoteNonFinite<T>;
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling::codelets
