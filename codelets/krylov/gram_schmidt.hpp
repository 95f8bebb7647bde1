// One pass of classical Gram-Schmidt over a row block of a basis.
#pragma once

#include "codelets/krylov/state.hpp"

namespace starling::codelets {

/// w −= Q·h, and then parts = Qᴴ·w. Either h or `parts` may be left out. With no `parts` and
/// an h of zeros, it does not read Q.
template <Scalar T>
struct GramSchmidt {
  static constexpr Kernel kernel{"gram_schmidt", precision_of<T>, {.cpu = {0.1}}};

  static Cost cost(View<const T> q, View<const T> h, View<T> w, View<T> parts,
                   View<const KrylovState> /*state*/, Gate /*gate*/) {
    return {flops_per_product<T> * real_of(q.rows) * real_of(h.rows + parts.rows),
            bytes_of(q) + 2 * bytes_of(w)};
  }
  static void cpu(Cpu& cpu, View<const T> q, View<const T> h, View<T> w, View<T> parts,
                  View<const KrylovState> state, Gate gate);
  static void cuda(Cuda& cuda, View<const T> q, View<const T> h, View<T> w, View<T> parts,
                   View<const KrylovState> state, Gate gate);
};

template <Scalar T>
void gram_schmidt(Submitter& graph, const Hints& hints, const Tile<T>& q, const Tile<T>& h,
                  const Tile<T>& w, const Tile<T>& parts, const Tile<KrylovState>& state,
                  Gate gate) {
  graph.submit<GramSchmidt<T>>(hints, read(q), read(h), update(w), write(parts), read(state), gate);
}

}  // namespace starling::codelets
