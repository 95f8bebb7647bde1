#include "codelets/elementwise/scaled_copy.hpp"

namespace starling::codelets {

template <Scalar From, Scalar To>
void ScaledCopy<From, To>::cpu(Cpu& /*cpu*/, View<const From> a, View<const double> rows,
                               View<const double> columns, View<To> b, DiagonalShift shift) {
  for (Index j = 0; j < a.columns; ++j) {
    const auto* const from = reinterpret_cast<const Plain<From>*>(&a(0, j));
    auto* const to = reinterpret_cast<Plain<To>*>(&b(0, j));
    const double scale = scale_at(columns, j);
    for (Index i = 0; i < a.rows; ++i) {
      to[i] = scaled_entry<Plain<To>>(from[i], scale_at(rows, i), scale, 0);
    }
    if (const Index i = j + shift.offset; i >= 0 && i < a.rows) {
      to[i] = scaled_entry<Plain<To>>(from[i], scale_at(rows, i), scale, shift.value);
    }
  }
}

#define INSTANTIATE(T)                      \
  template struct ScaledCopy<T, Single<T>>; \
  template struct ScaledCopy<T, Double<T>>;
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling::codelets
