#include "codelets/elementwise/scale_add.hpp"
#include "codelets/sparse/adjoint_product.hpp"
#include "codelets/support/cublas.hpp"
#include "codelets/support/kernel_support.cuh"

namespace starling::codelets {
namespace {

template <class D>
__device__ void add_atomically(D* sum, D term) {
  if constexpr (std::floating_point<D>) {
    atomicAdd(sum, term);
  } else {
    atomicAdd(&sum->real, term.real);
    atomicAdd(&sum->imag, term.imag);
  }
}

// y += Aᴴ·v. 2^log_lanes threads take a row, and add its entries' terms to y in the L2 cache. Their
// order, and so the rounding, differs from run to run. Bound by those additions.
template <class D>
__global__ void scatter_rows(SparseView<D> a, const D* v, D* y, int shift, int log_lanes) {
  const int lanes = 1 << log_lanes;
  for (Index row = thread_in_grid() >> log_lanes; row < a.rows();
       row += threads_in_grid() >> log_lanes) {
    const D factor = v[row];
    const Index end = a.starts.data[row + 1] - a.base;
    for (Index at = Index{a.starts.data[row]} - a.base + threadIdx.x % lanes; at < end;
         at += lanes) {
      add_atomically(y + (a.columns.data[at] - shift), conjugate(a.values.data[at]) * factor);
    }
  }
}

}  // namespace

template <Scalar T>
void AdjointProduct<T>::cuda(Cuda& cuda, SparseView<T> sparse, View<const T> dense, View<const T> v,
                             View<T> y, Index first_column, bool adds) {
  if (!is_given(sparse)) return Cublas<T>::gemv(cuda, Operation::adjoint, dense, v.data, y.data);
  if (!adds) Scale<T>::cuda(cuda, y, T{0});
  int log_lanes = 0;
  while (log_lanes < 5 && sparse.entries() > sparse.rows() << (log_lanes + 1)) ++log_lanes;
  launch_strided<scatter_rows<Device<T>>>(
      cuda, sparse.rows() << log_lanes,
      SparseView<Device<T>>{sparse.starts, sparse.columns, on_device(sparse.values), sparse.base},
      on_device(v).data, on_device(y).data, narrow(first_column + sparse.base), log_lanes);
}

template <Scalar T>
void AddTerms<T>::cuda(Cuda& cuda, Views<const T> terms, const std::vector<Index>& offsets,
                       View<T> y) {
  Scale<T>::cuda(cuda, y, T{0});
  for (std::size_t i = 0; i < terms.size(); ++i) {
    Add<T>::cuda(cuda, T{1}, terms[i], T{1}, y.block(offsets[i], 0, terms[i].rows, 1));
  }
}

STARLING_INSTANTIATE_CUDA(AdjointProduct)
STARLING_INSTANTIATE_CUDA(AddTerms)

}  // namespace starling::codelets
