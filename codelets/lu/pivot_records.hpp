// Turns LAPACK's pivots of a factored panel into `Pivot`s. Null pivots stand for no exchanges.
#pragma once

#include "codelets/lu/pivot.hpp"
#include "codelets/support/codelet.hpp"

namespace starling::codelets {

/// `one_based` is followed by room for as many numbers as the panel has rows.
template <Scalar T>
void record_pivots(View<T> panel, int* one_based, View<Pivot> pivots);

template <Scalar T>
void record_pivots(Cuda& cuda, View<T> panel, const std::int64_t* one_based, View<Pivot> pivots);

/// Marks the first record if `a` holds a NaN or an infinity. Those in the square part of a matrix
/// reach U's diagonal by themselves, so this is for the rest of a wide or a tall one.
template <Scalar T>
struct NoteNonFinite {
  static constexpr Kernel kernel{"note_non_finite", precision_of<T>};

  static Cost cost(View<const T> a, View<Pivot> /*pivots*/) { return {0, bytes_of(a)}; }
  static void cpu(Cpu& cpu, View<const T> a, View<Pivot> pivots);
  static void cuda(Cuda& cuda, View<const T> a, View<Pivot> pivots);
};

template <Scalar T>
void note_non_finite(Submitter& graph, const Hints& hints, const Tile<T>& a,
                     const Tile<Pivot>& pivots) {
  graph.submit<NoteNonFinite<T>>(hints, read(a), update(pivots));
}

}  // namespace starling::codelets
