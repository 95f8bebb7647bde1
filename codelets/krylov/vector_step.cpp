#include "codelets/krylov/vector_step.hpp"

#include "codelets/krylov/all_steps.hpp"

namespace starling::codelets {

template <template <class> class Step, Scalar T>
void VectorStep<Step, T>::cpu(Cpu& cpu, Views<T> vectors, View<KrylovState> state,
                              View<PartialSums> sums, StepControl control, Index rows,
                              double /*passes*/) {
  run_gated<Step<Plain<T>>>(cpu, control, *state.data, sums.data, [&](const auto known) {
    const auto step = make_step<Step, Plain<T>>(vectors);
    // Two running sums, so that the loop does not wait for each addition.
    Sums even;
    Sums odd;
    for (Index i = 0; i + 1 < rows; i += 2) {
      step(i, known, even);
      step(i + 1, known, odd);
    }
    if (rows % 2 == 1) step(rows - 1, known, even);
    even.include(odd, reduction_for(control.role));
    return even;
  });
}

#define VECTOR_STEP(Step, T) template struct VectorStep<Step, T>;
#define INSTANTIATE(T) STARLING_FOR_EACH_STEP(VECTOR_STEP, STARLING_SKIP_STEP, T)
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling::codelets
