#include "codelets/elementwise/scale_add.hpp"
#include "codelets/sparse/spmm.hpp"
#include "codelets/sparse/spmm_in_place.cuh"
#include "codelets/sparse/spmm_transposed.cuh"
#include "codelets/sparse/spmm_vector.cuh"

namespace starling::codelets {

template <Scalar T>
void Spmm<T>::cuda(Cuda& cuda, SparseView<T> a, View<const T> x, View<T> y, T alpha, T beta,
                   const SpmmVariant& variant) {
  if (a.entries() == 0) return Scale<T>::cuda(cuda, y, beta);
  const bool row_major = variant.row_major;
  if (variant.method == SpmmMethod::cusparse && CusparseSpmm<T>::takes(a, x, y, row_major)) {
    return CusparseSpmm<T>::cuda(cuda, a, x, y, alpha, beta, row_major);
  }

  using D = Device<T>;
  const auto [first, depth] = variant.reached_of(row_major ? x.columns : x.rows);
  const ProductRows<D> rows{.starts = a.starts.data,
                            .columns = a.columns.data,
                            .values = on_device(a.values).data,
                            .rows = narrow(a.rows()),
                            .entries = narrow(a.entries()),
                            .base = a.base,
                            .origin = narrow(first + a.base)};
  const Weights<D> weights{on_device(alpha), on_device(beta)};
  const View<const D> input =
      on_device(row_major ? x.block(0, first, x.rows, depth) : x.block(first, 0, depth, x.columns));
  const View<D> output = on_device(y);
  const bool in_place = variant.method == SpmmMethod::in_place;
  if (row_major) {
    spmm_row_major(cuda, rows, a.longest_row, input, output, weights);
  } else if (y.columns == 1) {
    const auto multiply = in_place ? spmv_by_rows<D> : spmv_along_path<D>;
    multiply(cuda, rows, input.data, output.data, weights);
  } else if (in_place) {
    spmm_in_place(cuda, rows, input, output, weights);
  } else {
    spmm_transposed(cuda, rows, a.longest_row, input, output, weights);
  }
}

STARLING_INSTANTIATE_CUDA(Spmm)

}  // namespace starling::codelets
