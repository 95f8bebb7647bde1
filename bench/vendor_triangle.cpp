#include <cublas_v2.h>

#include "bench/vendor.hpp"

namespace starling::bench {

template <class T>
std::vector<double> triangle_times_on_gpu(const Buffer<T>& a, Part part,
                                          const std::vector<double>& x) {
  const Buffer<T> gpu_x = upload<T>(x);
  const auto n = static_cast<int>(x.size());
  const bool upper = part == Part::upper;
  require(by_precision<T>(cublasStrmv, cublasDtrmv)(
              referees_handle(), upper ? CUBLAS_FILL_MODE_UPPER : CUBLAS_FILL_MODE_LOWER,
              part == Part::lower_transposed ? CUBLAS_OP_T : CUBLAS_OP_N,
              part == Part::unit_lower ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT, n, a.data(), n,
              gpu_x.data(), 1),
          "trmv");
  const Buffer<T> y = gpu_x.on_host();
  return {y.data(), y.data() + y.size()};
}

template decltype(triangle_times_on_gpu<float>) triangle_times_on_gpu<float>;
template decltype(triangle_times_on_gpu<double>) triangle_times_on_gpu<double>;

}  // namespace starling::bench
