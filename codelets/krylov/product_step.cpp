#include "codelets/krylov/product_step.hpp"

#include "codelets/krylov/all_steps.hpp"
#include "codelets/support/blas.hpp"
#include "codelets/support/joined.hpp"

namespace starling::codelets {

template <template <class> class Step, Scalar T>
void ProductStep<Step, T>::cpu(Cpu& cpu, SparseView<T> sparse, View<const T> dense,
                               Views<const T> v, Index first_column, Views<T> vectors,
                               View<KrylovState> state, View<PartialSums> sums, StepControl control,
                               double /*passes*/) {
  using D = Plain<T>;
  run_gated<Step<D>>(cpu, control, *state.data, sums.data, [&](const auto known) {
    const auto step = make_step<Step, D>(vectors);
    T* const room = cpu.workspace<T>(dense.rows + (adjoin(v) ? 0 : total_rows(v)));
    const T* const whole = joined(cpu, v, room + dense.rows, Copy<T>::cpu);
    Sums total;
    if (!is_given(sparse)) {
      if (dense.rows > 0) Blas<T>::gemv(Operation::none, dense, whole, room);
      const auto* const products = reinterpret_cast<const D*>(dense.rows > 0 ? room : whole);
      for (Index i = 0; i < product_rows(sparse, dense, v); ++i) step(i, products[i], known, total);
      return total;
    }
    const auto* const values = reinterpret_cast<const D*>(sparse.values.data);
    const auto* const near = reinterpret_cast<const D*>(whole);
    const Index shift = first_column + sparse.base;
    Index at = 0;
    for (Index i = 0; i < sparse.rows(); ++i) {
      D product{};
      for (const Index end = sparse.starts.data[i + 1] - sparse.base; at < end; ++at) {
        product = product + values[at] * near[sparse.columns.data[at] - shift];
      }
      step(i, product, known, total);
    }
    return total;
  });
}

#define PRODUCT_STEP(Step, T) template struct ProductStep<Step, T>;
#define INSTANTIATE(T) STARLING_FOR_EACH_STEP(STARLING_SKIP_STEP, PRODUCT_STEP, T)
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling::codelets
