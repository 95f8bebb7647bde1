// The sparse product by cuSPARSE, for one vector or row-major matrices, without preprocessing.
#include <climits>

#include "codelets/elementwise/scale_add.hpp"
#include "codelets/sparse/spmm.hpp"
#include "codelets/support/cublas.hpp"

namespace starling::codelets {
namespace {

using runtime::check;

template <Scalar T>
auto describe_rows(SparseView<T> a, Index columns) {
  cusparseConstSpMatDescr_t rows = nullptr;
  check(cusparseCreateConstCsr(&rows, a.rows(), columns, a.entries(), a.starts.data, a.columns.data,
                               a.values.data, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                               a.base == 0 ? CUSPARSE_INDEX_BASE_ZERO : CUSPARSE_INDEX_BASE_ONE,
                               cuda_type<T>));
  return runtime::Owned<cusparseConstSpMatDescr_t, cusparseDestroySpMat>(rows);
}

template <Scalar T>
auto describe_vector(View<const T> a) {
  cusparseDnVecDescr_t vector = nullptr;
  check(cusparseCreateDnVec(&vector, a.rows, const_cast<T*>(a.data), cuda_type<T>));
  return runtime::Owned<cusparseDnVecDescr_t, cusparseDestroyDnVec>(vector);
}

template <Scalar T>
auto describe_row_major(View<const T> transpose) {
  cusparseDnMatDescr_t matrix = nullptr;
  check(cusparseCreateDnMat(&matrix, transpose.columns, transpose.rows, transpose.ld,
                            const_cast<T*>(transpose.data), cuda_type<T>, CUSPARSE_ORDER_ROW));
  return runtime::Owned<cusparseDnMatDescr_t, cusparseDestroyDnMat>(matrix);
}

}  // namespace

// cuSPARSE refuses a block with no entries, or with more than it has places. With 32-bit indices it
// is not trusted with offsets beyond them, nor with more columns than a grid has layers. Its
// column-major SpMM lets an infinity in X's first row into rows of Y that do not use it.
template <Scalar T>
bool CusparseSpmm<T>::takes(SparseView<T> a, View<const T> x, View<T> y, bool row_major) {
  const auto [depth, width] =
      row_major ? std::pair(x.columns, x.rows) : std::pair(x.rows, x.columns);
  if (!row_major && width > 1) return false;
  return a.entries() > 0 && a.entries() <= a.rows() * depth && width <= 0xffff &&
         std::max(x.ld * x.columns, y.ld * y.columns) <= INT_MAX;
}

template <Scalar T>
void CusparseSpmm<T>::cuda(Cuda& cuda, SparseView<T> a, View<const T> x, View<T> y, T alpha, T beta,
                           bool row_major) {
  constexpr auto as_it_is = CUSPARSE_OPERATION_NON_TRANSPOSE;
  const auto rows = describe_rows(a, row_major ? x.columns : x.rows);
  const auto cuda_alpha = cublas_scalar(alpha);
  const auto cuda_beta = cublas_scalar(beta);
  const auto run = [&](auto call, auto measure, auto multiply) {
    std::size_t bytes = 0;
    check(call(measure, &bytes));
    void* const room = cuda.workspace<std::byte>(static_cast<Index>(bytes));
    if (beta == T{0}) Scale<T>::cuda(cuda, y, beta);  // cuSPARSE does not promise not to read Y.
    check(call(multiply, room));
  };

  if (!row_major) {
    const auto input = describe_vector<T>(x);
    const auto output = describe_vector<T>(y);
    const auto call = [&](auto routine, auto last) {
      return routine(cuda.sparse(), as_it_is, &cuda_alpha, rows.get(), input.get(), &cuda_beta,
                     output.get(), cuda_type<T>, CUSPARSE_SPMV_CSR_ALG1, last);
    };
    run(call, cusparseSpMV_bufferSize, cusparseSpMV);
  } else {
    const auto input = describe_row_major<T>(x);
    const auto output = describe_row_major<T>(y);
    const auto call = [&](auto routine, auto last) {
      return routine(cuda.sparse(), as_it_is, as_it_is, &cuda_alpha, rows.get(), input.get(),
                     &cuda_beta, output.get(), cuda_type<T>, CUSPARSE_SPMM_CSR_ALG2, last);
    };
    run(call, cusparseSpMM_bufferSize, cusparseSpMM);
  }
}

STARLING_INSTANTIATE(struct CusparseSpmm)

}  // namespace starling::codelets
