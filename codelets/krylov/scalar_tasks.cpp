#include "codelets/krylov/scalar_tasks.hpp"

#include "codelets/krylov/all_steps.hpp"

namespace starling::codelets {
namespace {

std::span<const Sums> terms_of(const Sums& one) { return {&one, 1}; }
std::span<const Sums> terms_of(const PartialSums& partial) {
  return std::span(partial.terms).first(partial.count);
}

template <class Terms>
Sums total_of(Views<const Terms> blocks, Role role) {
  Sums total;
  for (const View<const Terms>& block : blocks) {
    for (const Sums& term : terms_of(*block.data)) total.include(term, reduction_for(role));
  }
  return total;
}

}  // namespace

Cost ResetScalars::cost(View<KrylovState> /*state*/, KrylovSettings /*settings*/) {
  return {0, sizeof(KrylovScalars)};
}

void ResetScalars::cpu(Cpu& /*cpu*/, View<KrylovState> state, KrylovSettings settings) {
  *state.data = {{settings}};
}

Cost FoldSums::cost(Views<const PartialSums> blocks, View<const KrylovState> /*state*/,
                    View<Sums> /*total*/, StepControl /*control*/) {
  return {0, real_of(std::ssize(blocks)) * sizeof(Sums)};
}

void FoldSums::cpu(Cpu& /*cpu*/, Views<const PartialSums> blocks, View<const KrylovState> state,
                   View<Sums> total, StepControl control) {
  *total.data = state.data->allows(control.gate) ? total_of(blocks, control.role) : Sums{};
}

template <class Scalars, class Terms>
Cost AdvanceScalars<Scalars, Terms>::cost(Views<const Terms> blocks, View<KrylovState> /*state*/,
                                          StepControl /*control*/) {
  return {0, real_of(std::ssize(blocks)) * sizeof(Sums) + sizeof(KrylovScalars)};
}

template <class Scalars, class Terms>
void AdvanceScalars<Scalars, Terms>::cpu(Cpu& cpu, Views<const Terms> blocks,
                                         View<KrylovState> state, StepControl control) {
  if (!state.data->allows(control.gate))
    return conclude<Scalars>(cpu, control, *state.data, nullptr);
  const Sums total = total_of(blocks, control.role);
  conclude<Scalars>(cpu, control, *state.data, &total);
}

#define INSTANTIATE(Scalars)                            \
  template struct AdvanceScalars<Scalars, PartialSums>; \
  template struct AdvanceScalars<Scalars, Sums>;
STARLING_FOR_EACH_SCALARS(INSTANTIATE)

}  // namespace starling::codelets
