#include "codelets/krylov/gram_schmidt.hpp"

#include "codelets/support/blas.hpp"

namespace starling::codelets {

// A few rows at a time, so that the second product finds Q in the cache.
template <Scalar T>
void GramSchmidt<T>::cpu(Cpu& cpu, View<const T> q, View<const T> h, View<T> w, View<T> parts,
                         View<const KrylovState> state, Gate gate) {
  std::fill_n(parts.data, parts.rows, T{0});
  if (!state.data->allows(gate)) return;
  if (parts.rows == 0 && std::count(h.data, h.data + h.rows, T{0}) == h.rows) return;
  constexpr Index in_cache = (512 << 10) / sizeof(T);
  const Index step = std::max<Index>(in_cache / q.columns, 256);
  T* const term = cpu.workspace<T>(q.columns);
  for (Index first = 0; first < q.rows; first += step) {
    const Index rows = std::min(step, q.rows - first);
    const View<const T> some = q.block(first, 0, rows, q.columns);
    if (h.rows > 0) Blas<T>::subtract_product(Operation::none, some, h, w.block(first, 0, rows, 1));
    if (parts.rows > 0) Blas<T>::gemv(Operation::adjoint, some, &w(first, 0), term);
    for (Index j = 0; j < parts.rows; ++j) parts.data[j] += term[j];
  }
}

STARLING_INSTANTIATE(struct GramSchmidt)

}  // namespace starling::codelets
