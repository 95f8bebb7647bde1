// A block of CG's search direction, fused with the step along the old one, which saves a pass.
#pragma once

#include "codelets/cg_state.hpp"

namespace starling::codelets {

/// With x: x = x + (α / scale)·p, then p = M⁻¹r + β·p. Without x: p = M⁻¹r.
template <Scalar T>
struct CgDirection {
  static constexpr Kernel kernel{"cg_direction", precision_of<T>, {.cpu = {0.1}}};

  static Cost cost(View<const T> r, View<const Real<T>> inverse_diagonal, View<const CgState> state,
                   View<T> p, View<T> x);
  static void cpu(Cpu& cpu, View<const T> r, View<const Real<T>> inverse_diagonal,
                  View<const CgState> state, View<T> p, View<T> x);
  static void cuda(Cuda& cuda, View<const T> r, View<const Real<T>> inverse_diagonal,
                   View<const CgState> state, View<T> p, View<T> x);
};

template <Scalar T>
void reset_direction(Graph& graph, const Hints& hints, const Tile<T>& r,
                     const Tile<Real<T>>& inverse_diagonal, const Tile<CgState>& state,
                     const Tile<T>& p) {
  graph.submit<CgDirection<T>>(hints, read(r), read(inverse_diagonal), read(state), write(p),
                               update(Tile<T>{}));
}

template <Scalar T>
void step_and_turn(Graph& graph, const Hints& hints, const Tile<T>& r,
                   const Tile<Real<T>>& inverse_diagonal, const Tile<CgState>& state,
                   const Tile<T>& p, const Tile<T>& x) {
  graph.submit<CgDirection<T>>(hints, read(r), read(inverse_diagonal), read(state), update(p),
                               update(x));
}

}  // namespace starling::codelets
