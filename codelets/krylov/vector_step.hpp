// One step of a Krylov solver on a block of its vectors.
#pragma once

#include "codelets/krylov/step_frame.hpp"

namespace starling::codelets {

template <template <class> class Step, Scalar T>
struct VectorStep {
  static constexpr Kernel kernel{Step<T>::name, precision_of<T>, {.cpu = {0.1}}};

  static Cost cost(Views<T> /*vectors*/, View<KrylovState> /*state*/, View<PartialSums> /*sums*/,
                   StepControl /*control*/, Index rows, double passes) {
    return step_cost<Step, T>(rows, passes);
  }
  static void cpu(Cpu& cpu, Views<T> vectors, View<KrylovState> state, View<PartialSums> sums,
                  StepControl control, Index rows, double passes);
  static void cuda(Cuda& cuda, Views<T> vectors, View<KrylovState> state, View<PartialSums> sums,
                   StepControl control, Index rows, double passes);
};

template <template <class> class Step, Scalar T>
void run_step(Submitter& graph, const Hints& hints, Index rows, const StepCall<T>& call) {
  graph.submit<VectorStep<Step, T>>(hints, call.vectors, call.use_state(), call.use_sums(),
                                    call.control, rows, call.passes());
}

}  // namespace starling::codelets
