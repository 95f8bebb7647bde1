#include "codelets/elementwise/measure.hpp"

namespace starling::codelets {
namespace {

template <Scalar T, class Visit>
void for_each_size(View<const T> a, View<const double> rows, View<const double> columns,
                   Visit visit) {
  for (Index j = 0; j < a.columns; ++j) {
    const auto* const column = reinterpret_cast<const Plain<T>*>(&a(0, j));
    const double scale = scale_at(columns, j);
    for (Index i = 0; i < a.rows; ++i) {
      visit(i, j, scale * (scale_at(rows, i) * size_of_entry(column[i])));
    }
  }
}

}  // namespace

template <Scalar T>
void MeasureRows<T>::cpu(Cpu& /*cpu*/, View<const T> a, View<const double> rows,
                         View<const double> columns, View<double> sizes) {
  for_each_size(a, rows, columns, [&](Index i, Index /*j*/, double size) {
    sizes(i, 0) = std::max(sizes(i, 0), size);
    sizes(i, 1) += size;
  });
}

template <Scalar T>
void MeasureColumns<T>::cpu(Cpu& /*cpu*/, View<const T> a, View<const double> rows,
                            View<const double> columns, View<double> sizes) {
  double largest = 0;
  double sum = 0;
  for_each_size(a, rows, columns, [&](Index i, Index j, double size) {
    largest = std::max(largest, size);
    sum += size;
    if (i + 1 < a.rows) return;
    sizes(j, 0) = std::exchange(largest, 0);
    sizes(j, 1) = std::exchange(sum, 0);
  });
}

STARLING_INSTANTIATE(struct MeasureRows)
STARLING_INSTANTIATE(struct MeasureColumns)

}  // namespace starling::codelets
