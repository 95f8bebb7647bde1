// A block of CG's residual, fused with its share of rᴴr and rᴴM⁻¹r. M⁻¹ is a diagonal; left out, it
// is the identity. M⁻¹r is never stored, since making it again costs less than reading it.
#pragma once

#include "codelets/cg_state.hpp"

namespace starling::codelets {

/// With b: r = scale·(b − q), where q = A·x may be left out. Without b: r = r − α·q.
template <Scalar T>
struct CgResidual {
  static constexpr Kernel kernel{"cg_residual", precision_of<T>, {.cpu = {0.1}}};

  static Cost cost(View<const T> b, View<const T> q, View<const Real<T>> inverse_diagonal,
                   View<const CgState> state, View<T> r, View<PartialSums> sums);
  static void cpu(Cpu& cpu, View<const T> b, View<const T> q, View<const Real<T>> inverse_diagonal,
                  View<const CgState> state, View<T> r, View<PartialSums> sums);
  static void cuda(Cuda& cuda, View<const T> b, View<const T> q,
                   View<const Real<T>> inverse_diagonal, View<const CgState> state, View<T> r,
                   View<PartialSums> sums);
};

template <Scalar T>
void compute_residual(Graph& graph, const Hints& hints, const Tile<T>& b, const Tile<T>& ax,
                      const Tile<Real<T>>& inverse_diagonal, const Tile<CgState>& state,
                      const Tile<T>& r, const Tile<PartialSums>& sums) {
  graph.submit<CgResidual<T>>(hints, read(b), read(ax), read(inverse_diagonal), read(state),
                              write(r), write(sums));
}

template <Scalar T>
void update_residual(Graph& graph, const Hints& hints, const Tile<T>& q,
                     const Tile<Real<T>>& inverse_diagonal, const Tile<CgState>& state,
                     const Tile<T>& r, const Tile<PartialSums>& sums) {
  graph.submit<CgResidual<T>>(hints, read(Tile<T>{}), read(q), read(inverse_diagonal), read(state),
                              update(r), write(sums));
}

}  // namespace starling::codelets
