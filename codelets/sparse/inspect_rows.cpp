#include "codelets/sparse/inspect_rows.hpp"

namespace starling::codelets {
namespace {

template <Scalar T>
RowScales<Plain<T>> scales_on_host(View<T> inverse_diagonal, View<T> inverse_sizes) {
  return {reinterpret_cast<Plain<T>*>(inverse_diagonal.data),
          reinterpret_cast<Plain<T>*>(inverse_sizes.data)};
}

}  // namespace

template <Scalar T, class Start>
void InspectRows<T, Start>::cpu(Cpu& /*cpu*/, View<const Start> given,
                                View<const std::int32_t> columns, View<const T> values,
                                View<std::int32_t> starts, View<T> inverse_diagonal,
                                View<T> inverse_sizes, View<Findings> findings, BlockPlace place) {
  const Inspection<Start, Plain<T>> block{
      given, columns, reinterpret_cast<const Plain<T>*>(values.data), starts.data, place};
  const auto scales = scales_on_host(inverse_diagonal, inverse_sizes);
  Findings found;
  for (Index at = 0; at < columns.rows; ++at) block.check_entry(at, found);
  for (Index row = 0; row + 1 < given.rows; ++row) {
    const auto entries = block.check_row(row, found);
    if (inverse_sizes.rows > 0) scales.record(row, block.summarize(row, entries), found);
  }
  *findings.data = found;
}

template <Scalar T>
void InspectDense<T>::cpu(Cpu& /*cpu*/, View<const T> a, View<T> inverse_diagonal,
                          View<T> inverse_sizes, View<Findings> findings, Index first_row) {
  std::vector<RowSummary<Plain<T>>> summaries(a.rows);
  for (Index j = 0; j < a.columns; ++j) {
    const auto* const column = reinterpret_cast<const Plain<T>*>(&a(0, j));
    for (Index i = 0; i < a.rows; ++i) summaries[i].include(column[i], j - first_row - i);
  }
  Findings found;
  const auto scales = scales_on_host(inverse_diagonal, inverse_sizes);
  for (Index i = 0; i < a.rows; ++i) scales.record(i, summaries[i], found);
  *findings.data = found;
}

#define INSTANTIATE(T)                          \
  template struct InspectRows<T, std::int32_t>; \
  template struct InspectRows<T, std::int64_t>; \
  template struct InspectDense<T>;
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling::codelets
