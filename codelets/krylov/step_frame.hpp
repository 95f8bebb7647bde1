// What the codelets that run a step have in common.
#pragma once

#include <algorithm>

#include "codelets/krylov/step.hpp"

namespace starling::codelets {

/// One type for every access, so that a step's vectors fit in one list.
template <class T>
Use<T> operand(const Use<const T>& use) {
  return {use.access, use.first_row, use.first_column, use.rows, use.columns};
}
template <class T>
Use<T> operand(const Use<T>& use) {
  return use;
}

/// A step on one block, as it is submitted.
template <Scalar T>
struct StepCall {
  StepControl control;
  Tile<KrylovState> state;
  Tile<PartialSums> sums;
  std::vector<Use<T>> vectors;  ///< In the order of the step's members.

  [[nodiscard]] Use<KrylovState> use_state() const {
    return control.concludes ? update(state) : operand(read(state));
  }
  [[nodiscard]] Use<PartialSums> use_sums() const {
    return write(control.stage != 0 ? sums : Tile<PartialSums>{});
  }
  [[nodiscard]] Index rows() const { return std::ranges::max(vectors, {}, &Use<T>::rows).rows; }
  /// How many times an entry moves to or from memory.
  [[nodiscard]] double passes() const {
    double count = 0;
    for (const Use<T>& use : vectors) {
      if (use.access.tile != nullptr) count += use.access.mode == runtime::Mode::update ? 2 : 1;
    }
    return count;
  }
};

template <template <class> class Step, Scalar T>
Cost step_cost(Index rows, double passes) {
  return {Step<T>::flops * flops_per_product<T> / 2 * real_of(rows),
          passes * real_of(rows) * sizeof(T)};
}

template <template <class> class Step, class D, Scalar T>
Step<D> make_step(Views<T> vectors) {
  return [&]<std::size_t... Member>(std::index_sequence<Member...>) {
    return Step<D>{reinterpret_cast<D*>(vectors[Member].data)...};
  }
  (std::make_index_sequence<sizeof(Step<D>) / sizeof(D*)>());
}

/// Advances the scalars by `total`, or passes over the stage if that is null. Ends the repeats of a
/// fused task once the iteration has stopped.
template <class Scalars>
void conclude(Cpu& cpu, const StepControl& control, KrylovState& state, const Sums* total) {
  if (total != nullptr) {
    state.advance<Scalars>(control.stage, *total);
    state.remember(control.role, state);
  } else {
    state.pass_over(control.role);
  }
  if (control.role == Role::convergence && state.phase != Phase::iterating) cpu.stop_repeating();
}

/// Calls `add_up(coefficients)` if the gate is open, and passes on the sums that it returns.
template <class Step, class AddUp>
void run_gated(Cpu& cpu, const StepControl& control, KrylovState& state, PartialSums* partial,
               AddUp add_up) {
  const bool acts = state.allows(control.gate);
  const Sums sums = acts ? add_up(typename Step::Known(state, control)) : Sums{};
  if (partial == nullptr) return;
  partial->count = 1;
  partial->terms[0] = sums;
  if (control.concludes)
    conclude<typename Step::Scalars>(cpu, control, state, acts ? &sums : nullptr);
}

}  // namespace starling::codelets
