// `Gemm` on the calling thread, which shares the blocks of C with the team.
#pragma once

#include "codelets/blas/gemm.hpp"
#include "runtime/memory/tiled_matrix.hpp"
#include "runtime/tasks/team.hpp"

namespace starling::codelets {

template <Scalar T>
struct GemmOnTeam {
  using Scalars = typename Gemm<T>::Scalars;
  using Block = runtime::TileShape;

  static constexpr Kernel kernel{"gemm_on_team", precision_of<T>, Gemm<T>::kernel.prior};

  static Cost cost(View<const T> a, View<const T> b, View<T> c, Scalars scalars, Block block,
                   runtime::Team* /*team*/) {
    Cost shared = Gemm<T>::cost(a, b, c, scalars);
    shared.workers = real_of(divide_up(c.rows, block.rows) * divide_up(c.columns, block.columns));
    return shared;
  }

  static void cpu(Cpu& cpu, View<const T> a, View<const T> b, View<T> c, Scalars scalars,
                  Block block, runtime::Team* team) {
    const Index down = divide_up(c.rows, block.rows);
    team->share(down * divide_up(c.columns, block.columns), [&](Index piece) {
      const Index i = piece % down * block.rows;
      const Index j = piece / down * block.columns;
      const Index m = std::min(block.rows, c.rows - i);
      const Index n = std::min(block.columns, c.columns - j);
      Gemm<T>::cpu(
          cpu,
          scalars.op_a == Operation::none ? a.block(i, 0, m, a.columns) : a.block(0, i, a.rows, m),
          scalars.op_b == Operation::none ? b.block(0, j, b.rows, n) : b.block(j, 0, n, b.columns),
          c.block(i, j, m, n), scalars);
    });
  }

  static void cuda(Cuda& cuda, View<const T> a, View<const T> b, View<T> c, Scalars scalars,
                   Block /*block*/, runtime::Team* /*team*/) {
    Gemm<T>::cuda(cuda, a, b, c, scalars);
  }
};

}  // namespace starling::codelets
