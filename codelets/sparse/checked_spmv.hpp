// y = α·A·x + β·y on the caller's whole CSR matrix, which nothing has checked. If a row start or a
// column is bad, it leaves y alone and only says so: `InspectRows` can tell what is wrong.
#pragma once

#include "codelets/sparse/inspect_rows.hpp"

namespace starling::codelets {

template <Scalar T, class Start>
struct CheckedSpmv {
  static constexpr Kernel kernel{"checked_spmv", precision_of<T>, {.cpu = {0.04}}};

  static Cost cost(View<const Start> starts, View<const std::int32_t> columns, View<const T> values,
                   View<const T> x, View<T> y, View<std::int32_t> /*is_bad*/, T /*alpha*/,
                   T /*beta*/, int /*base*/) {
    return {
        flops_per_product<T> * real_of(values.rows),
        bytes_of(starts) + bytes_of(columns) + bytes_of(values) + bytes_of(x) + 2 * bytes_of(y)};
  }
  static void cpu(Cpu& cpu, View<const Start> starts, View<const std::int32_t> columns,
                  View<const T> values, View<const T> x, View<T> y, View<std::int32_t> is_bad,
                  T alpha, T beta, int base);
  static void cuda(Cuda& cuda, View<const Start> starts, View<const std::int32_t> columns,
                   View<const T> values, View<const T> x, View<T> y, View<std::int32_t> is_bad,
                   T alpha, T beta, int base);
};

}  // namespace starling::codelets
