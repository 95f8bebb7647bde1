// Brings block columns up to date with a factored panel: its exchanges, then its elimination. One
// task does both, because a task costs more than the exchanges do.
#pragma once

#include "codelets/emulation/product.hpp"
#include "codelets/lu/pivot.hpp"

namespace starling::codelets {

template <Scalar T>
struct UpdateColumn {
  static constexpr Kernel kernel{
      "update_column", precision_of<T>, {.cpu = {0.9}, .cuda = {0.8, 0.12e-6}}};

  static Cost cost(View<const T> panel, View<const Pivot> pivots, Views<T> columns);
  static void cpu(Cpu& cpu, View<const T> panel, View<const Pivot> pivots, Views<T> columns);
  static void cuda(Cuda& cuda, View<const T> panel, View<const Pivot> pivots, Views<T> columns);
};

/// Splits the panel once for all the columns.
template <Scalar T>
struct EmulatedUpdate : UpdateColumn<T> {
  static constexpr Kernel kernel = emulated_kernel<T>("update_emulated", UpdateColumn<T>::kernel);

  static void cuda(Cuda& cuda, View<const T> panel, View<const Pivot> pivots, Views<T> columns);
};

/// For single precision. The product runs on tensor cores, from two half-precision parts of each
/// entry. Its error is small beside 1 and not beside the entries, and a U beyond 16,000 overflows,
/// so the matrix must be equilibrated, and the result checked.
template <Scalar T>
struct UpdateByHalves : UpdateColumn<T> {
  static constexpr Kernel kernel{
      "update_by_halves", precision_of<T>, {.cpu = {0.9}, .cuda = {2.5, 0.12e-6}}};

  static void cuda(Cuda& cuda, View<const T> panel, View<const Pivot> pivots, Views<T> columns);
};

template <Scalar T>
Variants update_variants(Use<const T> panel, Use<const Pivot> pivots,
                         const std::vector<Use<T>>& columns, bool by_halves, Arithmetic arithmetic);

/// `panel` and `columns` all start at the panel's diagonal. Empty `pivots` stand for no exchanges.
template <Scalar T>
void update_columns(Submitter& graph, const Hints& hints, const Tile<T>& panel,
                    const Tile<Pivot>& pivots, std::span<const Tile<T>> columns,
                    bool by_halves = false) {
  graph.submit_fastest(update_variants<T>, hints, read(panel), read(pivots), update(columns),
                       by_halves, graph.arithmetic());
}

}  // namespace starling::codelets
