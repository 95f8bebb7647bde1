#include "bench/vendor.hpp"

namespace starling::bench {
namespace {

/// `trsm` and `syrk` are cuBLAS's routines or cuBLASXt's, which take the same arguments.
template <class T, class Trsm, class Syrk, class Handle>
void run_level3(Routine routine, Trsm trsm, Syrk syrk, Handle handle, int n, const T* a, T* b) {
  const T one = 1;
  const T zero = 0;
  require(routine == Routine::trsm
              ? trsm(handle, CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N,
                     CUBLAS_DIAG_NON_UNIT, n, n, &one, a, n, b, n)
              : syrk(handle, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N, n, n, &one, a, n, &zero, b, n),
          "trsm or syrk");
}

}  // namespace

template <class T>
std::vector<Contender> cublas_xt_level3(const std::string& name, Routine routine, Index n,
                                        const Buffer<T>& a, const Buffer<T>& b) {
  return at_each_block(name, n, [=](cublasXtHandle_t handle) {
    run_level3(routine, by_precision<T>(cublasXtStrsm, cublasXtDtrsm),
               by_precision<T>(cublasXtSsyrk, cublasXtDsyrk), handle, static_cast<int>(n), a.data(),
               b.data());
  });
}

template <class T>
Run cublas_level3(Routine routine, Index n, const Buffer<T>& a, const Buffer<T>& b) {
  const auto handle = make_handle<cublasHandle_t>(cublasCreate, cublasDestroy);
  const Buffer<T> gpu_a = room_for(a);
  const Buffer<T> gpu_b = room_for(b);
  const bool solves = routine == Routine::trsm;
  return [=] {
    solves ? copy_lower_triangle(n, a, gpu_a) : gpu_a.assign(a);
    if (solves) gpu_b.assign(b);
    run_level3(routine, by_precision<T>(cublasStrsm, cublasDtrsm),
               by_precision<T>(cublasSsyrk, cublasDsyrk), handle.get(), static_cast<int>(n),
               gpu_a.data(), gpu_b.data());
    solves ? b.assign(gpu_b) : copy_lower_triangle(n, gpu_b, b);
    require(cudaDeviceSynchronize(), "trsm or syrk");
  };
}

template decltype(cublas_xt_level3<float>) cublas_xt_level3<float>;
template decltype(cublas_xt_level3<double>) cublas_xt_level3<double>;
template decltype(cublas_level3<float>) cublas_level3<float>;
template decltype(cublas_level3<double>) cublas_level3<double>;

}  // namespace starling::bench
