#include "codelets/lu/factor_panel.hpp"

#include <algorithm>

#include "codelets/lu/pivot_records.hpp"
#include "codelets/lu/team_lu.hpp"
#include "runtime/tasks/team.hpp"

namespace starling::codelets {

template <Scalar T>
Cost FactorPanel<T>::cost(View<T> panel, View<Pivot> pivots) {
  const double steps = real_of(pivots.rows);
  const double longer = real_of(std::max(panel.rows, panel.columns));
  return {flops_per_product<T> * steps * steps * (longer - steps / 3) / 2, 2 * bytes_of(panel),
          steps};
}

template <Scalar T>
void FactorPanel<T>::cpu(Cpu& cpu, View<T> panel, View<Pivot> pivots) {
  // OpenBLAS's getrf is no faster, and overflows where a pivot is subnormal.
  FactorOnTeam<T>::cpu(cpu, panel, pivots, Pivoting::partial, nullptr);
}

template <Scalar T>
void FactorUnpivoted<T>::cpu(Cpu& cpu, View<T> panel, View<Pivot> pivots) {
  FactorOnTeam<T>::cpu(cpu, panel, pivots, Pivoting::none, nullptr);
}

template <Scalar T>
Cost FactorOnTeam<T>::cost(View<T> panel, View<Pivot> pivots, Pivoting /*pivoting*/,
                           runtime::Team* team) {
  Cost shared = FactorPanel<T>::cost(panel, pivots);
  if (team != nullptr) shared.workers = team->size();
  return shared;
}

template <Scalar T>
void FactorOnTeam<T>::cpu(Cpu& cpu, View<T> panel, View<Pivot> pivots, Pivoting pivoting,
                          runtime::Team* team) {
  int* one_based =
      pivoting == Pivoting::partial ? cpu.workspace<int>(pivots.rows + panel.rows) : nullptr;
  factor_with_team(team, panel, one_based);
  record_pivots(panel, one_based, pivots);
}

#if STARLING_CUDA
template <Scalar T>
void FactorOnTeam<T>::cuda(Cuda& cuda, View<T> panel, View<Pivot> pivots, Pivoting pivoting,
                           runtime::Team* /*team*/) {
  (pivoting == Pivoting::partial ? FactorByLeaves<T>::cuda : FactorUnpivoted<T>::cuda)(cuda, panel,
                                                                                       pivots);
}
#endif

template <Scalar T>
Variants panel_variants(Use<T> panel, Use<Pivot> pivots, Pivoting pivoting, runtime::Team* team) {
  if (team != nullptr)
    return variants_of(make_task<FactorOnTeam<T>>(panel, pivots, pivoting, team));
  if (pivoting == Pivoting::none) return variants_of(make_task<FactorUnpivoted<T>>(panel, pivots));
  return variants_of(make_task<FactorPanel<T>>(panel, pivots),
                     make_task<FactorByLeaves<T>>(panel, pivots));
}

STARLING_INSTANTIATE_FUNCTION(panel_variants)
STARLING_INSTANTIATE(struct FactorPanel)
STARLING_INSTANTIATE(struct FactorUnpivoted)
STARLING_INSTANTIATE(struct FactorOnTeam)

}  // namespace starling::codelets
