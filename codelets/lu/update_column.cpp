#include "codelets/lu/update_column.hpp"

#include "codelets/lu/eliminate.hpp"
#include "codelets/lu/substitute.hpp"
#include "codelets/lu/swap_rows.hpp"
#include "codelets/support/blocks.hpp"

namespace starling::codelets {

template <Scalar T>
Cost UpdateColumn<T>::cost(View<const T> panel, View<const Pivot> pivots, Views<T> columns) {
  Cost total = Substitute<T>::cost(panel, side_by_side(columns), lu_factor(Triangle::lower));
  total.bytes += SwapRows<T>::cost({&pivots, 1}, columns).bytes;
  return total;
}

template <Scalar T>
void UpdateColumn<T>::cpu(Cpu& cpu, View<const T> panel, View<const Pivot> pivots,
                          Views<T> columns) {
  for (const View<T>& block : joined(columns)) {
    SwapRows<T>::cpu(cpu, {&pivots, 1}, {&block, 1});
    Substitute<T>::cpu(cpu, panel, block, lu_factor(Triangle::lower));
  }
}

#if STARLING_CUDA
template <Scalar T>
void UpdateColumn<T>::cuda(Cuda& cuda, View<const T> panel, View<const Pivot> pivots,
                           Views<T> columns) {
  const std::vector<View<T>> blocks = joined(columns);
  if (pivots.rows > 0) SwapRows<T>::cuda(cuda, {&pivots, 1}, blocks);
  eliminate<T>(cuda, panel, blocks);
}

template <Scalar T>
void EmulatedUpdate<T>::cuda(Cuda& cuda, View<const T> panel, View<const Pivot> pivots,
                             Views<T> columns) {
  const Index order = std::min(panel.rows, panel.columns);
  const Index below = panel.rows - order;
  const std::vector<View<T>> blocks = joined(columns);
  if (pivots.rows > 0) SwapRows<T>::cuda(cuda, {&pivots, 1}, blocks);
  const std::vector<View<T>> u = rows_of<T>(blocks, 0, order);
  eliminate<T>(cuda, panel.block(0, 0, order, order), u);
  if (below == 0) return;
  emulate<T>(cuda, {Operation::none,
                    Operation::none,
                    -1,
                    panel.block(order, 0, below, order),
                    {u.begin(), u.end()},
                    1,
                    rows_of<T>(blocks, order, below)});
}
#endif

template <Scalar T>
Variants update_variants(Use<const T> panel, Use<const Pivot> pivots,
                         const std::vector<Use<T>>& columns, [[maybe_unused]] bool by_halves,
                         Arithmetic arithmetic) {
  if constexpr (std::same_as<Real<T>, float>) {
    if (by_halves) return variants_of(make_task<UpdateByHalves<T>>(panel, pivots, columns));
  }
  Index width = 0;
  for (const Use<T>& column : columns) width += column.columns;
  return variants_by_arithmetic<UpdateColumn<T>, EmulatedUpdate<T>>(
      arithmetic, may_gain_from_emulation(panel.rows - panel.columns, width, panel.columns), panel,
      pivots, columns);
}

STARLING_INSTANTIATE(struct UpdateColumn)
STARLING_INSTANTIATE(struct EmulatedUpdate)
STARLING_INSTANTIATE_FUNCTION(update_variants)

}  // namespace starling::codelets
