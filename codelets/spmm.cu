#include "codelets/cublas.hpp"
#include "codelets/kernel_support.cuh"
#include "codelets/scale.hpp"
#include "codelets/spmm.hpp"

namespace starling::codelets {
namespace {

// An entry of Y to a thread, and neighbouring rows to neighbouring threads. Bound by memory where
// rows are short; a long row holds its warp back.
template <class D>
__global__ void multiply_rows(SparseView<D> a, View<const D> x, View<D> y, D alpha, D beta) {
  for (Index entry = thread_in_grid(); entry < y.rows * y.columns; entry += threads_in_grid()) {
    const Index i = entry % y.rows;
    const Index j = entry / y.rows;
    D sum{};
    for (int at = a.starts.data[i] - a.base; at < a.starts.data[i + 1] - a.base; ++at) {
      sum = sum + a.values.data[at] * x(a.columns.data[at] - a.base, j);
    }
    y(i, j) = is_zero(beta) ? alpha * sum : alpha * sum + beta * y(i, j);
  }
}

template <Scalar T>
auto describe(View<const T> a) {
  cusparseDnMatDescr_t matrix = nullptr;
  check(cusparseCreateDnMat(&matrix, a.rows, a.columns, a.ld, const_cast<T*>(a.data), cuda_type<T>,
                            CUSPARSE_ORDER_COL));
  return runtime::Owned<cusparseDnMatDescr_t, cusparseDestroyDnMat>(matrix);
}

}  // namespace

template <Scalar T>
void CusparseSpmm<T>::cuda(Cuda& cuda, SparseView<T> a, View<const T> x, View<T> y, T alpha,
                           T beta) {
  cusparseConstSpMatDescr_t rows = nullptr;
  check(cusparseCreateConstCsr(&rows, a.rows(), x.rows, a.entries(), a.starts.data, a.columns.data,
                               a.values.data, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                               a.base == 0 ? CUSPARSE_INDEX_BASE_ZERO : CUSPARSE_INDEX_BASE_ONE,
                               cuda_type<T>));
  const runtime::Owned<cusparseConstSpMatDescr_t, cusparseDestroySpMat> owner(rows);
  const auto input = describe<T>(x);
  const auto output = describe<T>(y);
  const auto cuda_alpha = cublas_scalar(alpha);
  const auto cuda_beta = cublas_scalar(beta);
  const auto call = [&](auto routine, auto last) {
    check(routine(cuda.sparse(), CUSPARSE_OPERATION_NON_TRANSPOSE, CUSPARSE_OPERATION_NON_TRANSPOSE,
                  &cuda_alpha, rows, input.get(), &cuda_beta, output.get(), cuda_type<T>,
                  CUSPARSE_SPMM_ALG_DEFAULT, last));
  };
  std::size_t bytes = 0;
  call(cusparseSpMM_bufferSize, &bytes);
  if (beta == T{0}) Scale<T>::cuda(cuda, y, beta);  // cuSPARSE does not promise not to read Y.
  call(cusparseSpMM, cuda.workspace<std::byte>(bytes));
}

template <Scalar T>
void Spmm<T>::cuda(Cuda& cuda, SparseView<T> a, View<const T> x, View<T> y, T alpha, T beta) {
  const SparseView<Device<T>> rows{a.starts, a.columns, on_device(a.values), a.base};
  launch_strided<multiply_rows<Device<T>>>(cuda, y.rows * y.columns, rows, on_device(x),
                                           on_device(y), on_device(alpha), on_device(beta));
}

#define INSTANTIATE(T) STARLING_CUDA_BODY(Spmm<T>) STARLING_CUDA_BODY(CusparseSpmm<T>)
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling::codelets
