#include "codelets/sparse/adjoint_product.hpp"

#include "codelets/elementwise/scale_add.hpp"
#include "codelets/support/blas.hpp"
#include "codelets/support/joined.hpp"
#include "codelets/support/plain_complex.hpp"

namespace starling::codelets {

template <Scalar T>
Cost AdjointProduct<T>::cost(SparseView<T> sparse, View<const T> dense, View<const T> v, View<T> y,
                             Index /*first_column*/, bool adds) {
  Cost total = product_cost(sparse, dense);
  total.bytes += bytes_of(v) + (adds ? 2 : 3) * bytes_of(y);
  return total;
}

template <Scalar T>
void AdjointProduct<T>::cpu(Cpu& cpu, SparseView<T> sparse, View<const T> dense, View<const T> v,
                            View<T> y, Index first_column, bool adds) {
  if (!is_given(sparse)) return Blas<T>::gemv(Operation::adjoint, dense, v.data, y.data);
  if (!adds) Scale<T>::cpu(cpu, y, T{0});
  auto* const sums = reinterpret_cast<Plain<T>*>(y.data);
  for (Index i = 0, at = 0; i < sparse.rows(); ++i) {
    const Plain<T> factor = plain(v.data[i]);
    for (const Index end = sparse.starts.data[i + 1] - sparse.base; at < end; ++at) {
      Plain<T>& sum = sums[sparse.columns.data[at] - sparse.base - first_column];
      sum = sum + conjugate(plain(sparse.values.data[at])) * factor;
    }
  }
}

template <Scalar T>
Cost AddTerms<T>::cost(Views<const T> terms, const std::vector<Index>& /*offsets*/, View<T> y) {
  return {0, bytes_of(y) + 3 * real_of(total_rows(terms)) * sizeof(T)};
}

template <Scalar T>
void AddTerms<T>::cpu(Cpu& cpu, Views<const T> terms, const std::vector<Index>& offsets,
                      View<T> y) {
  Scale<T>::cpu(cpu, y, T{0});
  for (std::size_t i = 0; i < terms.size(); ++i) {
    Add<T>::cpu(cpu, T{1}, terms[i], T{1}, y.block(offsets[i], 0, terms[i].rows, 1));
  }
}

STARLING_INSTANTIATE(struct AdjointProduct)
STARLING_INSTANTIATE(struct AddTerms)

}  // namespace starling::codelets
