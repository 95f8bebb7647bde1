#include "codelets/inspect_rows.hpp"

namespace starling::codelets {

template <Scalar T, class Start>
Cost InspectRows<T, Start>::cost(View<const Start> given, View<const std::int32_t> columns,
                                 View<const T> values, View<std::int32_t> starts,
                                 View<Real<T>> inverse_diagonal, View<Findings> /*findings*/,
                                 BlockPlace /*place*/) {
  const double diagonal =
      inverse_diagonal.rows > 0 ? bytes_of(values) + bytes_of(inverse_diagonal) : 0;
  return {0, bytes_of(given) + bytes_of(columns) + bytes_of(starts) + diagonal};
}

template <Scalar T, class Start>
void InspectRows<T, Start>::cpu(Cpu& /*cpu*/, View<const Start> given,
                                View<const std::int32_t> columns, View<const T> values,
                                View<std::int32_t> starts, View<Real<T>> inverse_diagonal,
                                View<Findings> findings, BlockPlace place) {
  Findings found;
  for (int row = 0; row + 1 < given.rows; ++row) {
    inspect_row(row, given, columns, values.data, place, starts.data, inverse_diagonal.data, found,
                [](T value) { return std::real(value); });
  }
  *findings.data = found;
}

#define INSTANTIATE(T)                          \
  template struct InspectRows<T, std::int32_t>; \
  template struct InspectRows<T, std::int64_t>;
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling::codelets
