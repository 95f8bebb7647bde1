#include "codelets/elementwise/measure.hpp"

namespace starling::codelets {

template <Scalar T, Lines Of>
void Measure<T, Of>::cpu(Cpu& /*cpu*/, View<const T> a, View<const double> rows,
                         View<const double> columns, View<double> sizes) {
  for (Index j = 0; j < a.columns; ++j) {
    const auto* const column = reinterpret_cast<const Plain<T>*>(&a(0, j));
    const double scale = scale_at(columns, j);
    const auto size_at = [&](Index i) {
      return scale * (scale_at(rows, i) * size_of_entry(column[i]));
    };
    const auto include = [](double size, double& largest, double& sum) {
      largest = std::max(largest, size);
      sum += size;
    };
    if constexpr (Of == Lines::rows) {
      for (Index i = 0; i < a.rows; ++i) include(size_at(i), sizes(i, 0), sizes(i, 1));
    } else {
      double largest = 0;
      double sum = 0;
      for (Index i = 0; i < a.rows; ++i) include(size_at(i), largest, sum);
      sizes(j, 0) = largest;
      sizes(j, 1) = sum;
    }
  }
}

#define INSTANTIATE(T)                     \
  template struct Measure<T, Lines::rows>; \
  template struct Measure<T, Lines::columns>;
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling::codelets
