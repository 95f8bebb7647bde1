#include "codelets/sparse/checked_spmv.hpp"

#include "codelets/sparse/spmm.hpp"

namespace starling::codelets {

template <Scalar T, class Start>
void CheckedSpmv<T, Start>::cpu(Cpu& cpu, View<const Start> starts,
                                View<const std::int32_t> columns, View<const T> values,
                                View<const T> x, View<T> y, View<std::int32_t> is_bad, T alpha,
                                T beta, int base) {
  const View<std::int32_t> own = view(cpu.workspace<std::int32_t>(starts.rows), starts.rows, 1);
  Findings found;
  InspectRows<T, Start>::cpu(cpu, starts, columns, values, own, {}, {}, view(&found, 1, 1),
                             {0, base, x.rows, base});
  *is_bad.data = std::min(found.bad_start, found.bad_entry) != Findings::none ? 1 : 0;
  if (*is_bad.data == 0) Spmm<T>::cpu(cpu, {own, columns, values, base}, x, y, alpha, beta);
}

#define INSTANTIATE(T)                          \
  template struct CheckedSpmv<T, std::int32_t>; \
  template struct CheckedSpmv<T, std::int64_t>;
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling::codelets
