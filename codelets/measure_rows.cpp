#include "codelets/measure_rows.hpp"

#include "codelets/demote.hpp"

namespace starling::codelets {

template <Scalar T>
void MeasureRows<T>::cpu(Cpu& /*cpu*/, View<const T> a, View<double> sizes) {
  for (Index j = 0; j < a.columns; ++j) {
    const auto* const column = reinterpret_cast<const Plain<T>*>(&a(0, j));
    for (Index i = 0; i < a.rows; ++i) {
      const double size = size_of_entry(column[i]);
      sizes(i, 0) = std::max(sizes(i, 0), size);
      sizes(i, 1) += size;
    }
  }
}

#define INSTANTIATE(T) template struct MeasureRows<T>;
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling::codelets
