// A panel's triangular solve and GEMM on later columns. The solve substitutes, and inverts nothing.
// Block columns that follow each other in memory become one GEMM; others take two streams in turn.
#include "codelets/lu/eliminate.hpp"
#include "codelets/lu/solve_lower.cuh"
#include "codelets/lu/solve_lower_wide.cuh"
#include "codelets/support/cublas.hpp"

namespace starling::codelets {
namespace {

/// Takes the solution in the top rows of each block, as many as `l` has columns, out of the rest.
template <Scalar T>
void subtract_solution(Cuda& cuda, View<const T> l, Views<T> blocks) {
  const Index order = l.columns;
  if (l.rows == order) return;
  cuda.side_by_side(std::ssize(blocks), [&](Index i) {
    const View<T>& b = blocks[i];
    Cublas<T>::gemm(cuda, Operation::none, Operation::none, T{-1},
                    l.block(order, 0, l.rows - order, order), b.block(0, 0, order, b.columns), T{1},
                    b.block(order, 0, l.rows - order, b.columns));
  });
}

template <Scalar T>
void solve_unit_lower(Cuda& cuda, View<const T> l, Views<T> blocks) {
  // A wide block leaves nearly all to GEMMs. For a narrow one, launching them would take longer.
  const View<T>& first = blocks.front();
  const bool is_wide = blocks.size() == 1 && first.columns >= 4096;
  const Index leaf_order = is_wide ? wide::largest_order<Device<T>> : lower::largest_order;
  if (l.rows <= leaf_order && is_wide) {
    wide::solve_lower<<<narrow(divide_up(first.columns, leaf_order)), narrow(leaf_order), 0,
                        cuda.stream()>>>(on_device(l), on_device(first));
    check(cudaGetLastError());
    return;
  }
  if (l.rows <= leaf_order) {
    launch_on_blocks(blocks, lower::block_columns, [&](dim3 grid, const Blocks<Device<T>>& some) {
      lower::solve_lower<<<grid, block_threads, 0, cuda.stream()>>>(on_device(l), some);
    });
    return;
  }
  const Index top = round_up(divide_up(l.rows, 2), leaf_order);
  const Index rest = l.rows - top;
  eliminate(cuda, l.block(0, 0, l.rows, top), blocks);
  solve_unit_lower<T>(cuda, l.block(top, top, rest, rest), rows_of(blocks, top, rest));
}

}  // namespace

template <Scalar T>
void eliminate(Cuda& cuda, View<const T> panel, Views<T> blocks) {
  const Index order = std::min(panel.rows, panel.columns);
  solve_unit_lower(cuda, panel.block(0, 0, order, order), blocks);
  subtract_solution(cuda, panel.block(0, 0, panel.rows, order), blocks);
}

STARLING_INSTANTIATE_FUNCTION(eliminate)

}  // namespace starling::codelets
