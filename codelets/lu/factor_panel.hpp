// P·A = L·U for a block column from its diagonal down, in the ways that the models choose among.
// `pivots` has min(rows, columns) rows, and with pivoting at most `widest_panel`.
#pragma once

#include <starling/options.hpp>

#include "codelets/lu/pivot.hpp"
#include "codelets/support/codelet.hpp"

namespace starling::codelets {

/// With partial pivoting over all rows, on one core or by cuSOLVER.
template <Scalar T>
struct FactorPanel {
  // Each column needs a search for its pivot, which on a GPU costs more than the arithmetic.
  static constexpr Kernel kernel{
      "factor_panel", precision_of<T>, {.cpu = {0.6, 0.2e-6}, .cuda = {0.25, 3.5e-6}}};

  static Cost cost(View<T> panel, View<Pivot> pivots);
  static void cpu(Cpu& cpu, View<T> panel, View<Pivot> pivots);
  static void cuda(Cuda& cuda, View<T> panel, View<Pivot> pivots);
};

template <Scalar T>
void factor_by_cusolver(Cuda& cuda, View<T> panel, View<Pivot> pivots, Pivoting pivoting);

/// The same with our own CUDA kernels, which leave most of the GPU to the update beside them.
template <Scalar T>
struct FactorByLeaves : FactorPanel<T> {
  static constexpr Kernel kernel{
      "factor_leaves", precision_of<T>, {.cpu = {0.6, 0.2e-6}, .cuda = {0.35, 2.5e-6}}};

  static void cuda(Cuda& cuda, View<T> panel, View<Pivot> pivots);
};

/// After a zero on U's diagonal, the rest is undefined.
template <Scalar T>
struct FactorUnpivoted : FactorPanel<T> {
  static constexpr Kernel kernel{
      "factor_unpivoted", precision_of<T>, {.cpu = {0.6}, .cuda = {0.5, 0.3e-6}}};

  static void cpu(Cpu& cpu, View<T> panel, View<Pivot> pivots);
  static void cuda(Cuda& cuda, View<T> panel, View<Pivot> pivots);
};

/// On many cores at once, for when they have nothing else to do.
template <Scalar T>
struct FactorOnTeam {
  static constexpr Kernel kernel{
      "factor_on_team", precision_of<T>, {.cpu = {0.5, 5e-6}, .cuda = {0.35, 2.5e-6}}};

  static Cost cost(View<T> panel, View<Pivot> pivots, Pivoting pivoting, runtime::Team* team);
  static void cpu(Cpu& cpu, View<T> panel, View<Pivot> pivots, Pivoting pivoting,
                  runtime::Team* team);
  static void cuda(Cuda& cuda, View<T> panel, View<Pivot> pivots, Pivoting pivoting,
                   runtime::Team* team);
};

/// `team` is null unless the panel is to have all cores.
template <Scalar T>
Variants panel_variants(Use<T> panel, Use<Pivot> pivots, Pivoting pivoting, runtime::Team* team);

/// A hint for the CPU gets the panel all cores.
template <Scalar T>
void factor_panel(Submitter& graph, const Hints& hints, const Tile<T>& panel,
                  const Tile<Pivot>& pivots, Pivoting pivoting = Pivoting::partial) {
  graph.submit_fastest(panel_variants<T>, hints, update(panel), write(pivots), pivoting,
                       hints.placement == Placement::cpu ? graph.team() : nullptr);
}

}  // namespace starling::codelets
