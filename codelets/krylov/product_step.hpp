// A block of rows of A·v, fused with the step of a Krylov solver that uses it.
#pragma once

#include "codelets/krylov/step_frame.hpp"
#include "codelets/sparse/sparse_block.hpp"

namespace starling::codelets {

/// A thread of the fused kernel adds up a whole row, or a 32nd of it. A row far longer than the
/// others would hold the kernel up, and then a kernel that shares out the entries goes first.
template <class Rows>
constexpr bool has_uneven_rows(const Rows& a) {
  return a.longest_row > 1024 + a.entries() / 8192 && a.longest_row * a.rows() > 8 * a.entries();
}

/// One block of rows of a product. The rows are in `sparse` or in `dense`. With neither, `v` is one
/// block, and the finished product.
template <Scalar T>
struct RowsOfProduct {
  SparseBlock<T> sparse;
  Tile<T> dense;
  /// Covers the columns of the rows' entries, and starts at column 0 if the rows are uneven.
  std::vector<Tile<T>> v;
  Index first_column = 0;
};

template <Scalar T>
Index product_rows(const SparseView<T>& sparse, View<const T> dense, Views<const T> v) {
  if (is_given(sparse)) return sparse.rows();
  return dense.rows > 0 ? dense.rows : v.front().rows;
}

template <template <class> class Step, Scalar T>
struct ProductStep {
  static constexpr Kernel kernel{Step<T>::name, precision_of<T>, {.cpu = {0.05}}};

  static Cost cost(SparseView<T> sparse, View<const T> dense, Views<const T> v,
                   Index /*first_column*/, Views<T> /*vectors*/, View<KrylovState> /*state*/,
                   View<PartialSums> /*sums*/, StepControl /*control*/, double passes) {
    const Cost step = step_cost<Step, T>(product_rows(sparse, dense, v), passes);
    const Cost product = product_cost(sparse, dense);
    return {step.flops + product.flops, step.bytes + product.bytes};
  }
  static void cpu(Cpu& cpu, SparseView<T> sparse, View<const T> dense, Views<const T> v,
                  Index first_column, Views<T> vectors, View<KrylovState> state,
                  View<PartialSums> sums, StepControl control, double passes);
  static void cuda(Cuda& cuda, SparseView<T> sparse, View<const T> dense, Views<const T> v,
                   Index first_column, Views<T> vectors, View<KrylovState> state,
                   View<PartialSums> sums, StepControl control, double passes);
};

template <template <class> class Step, Scalar T>
void run_product_step(Submitter& graph, const Hints& hints, const RowsOfProduct<T>& rows,
                      const StepCall<T>& call) {
  graph.submit<ProductStep<Step, T>>(
      hints, read(rows.sparse), read(rows.dense), runtime::read<T>(rows.v), rows.first_column,
      call.vectors, call.use_state(), call.use_sums(), call.control, call.passes());
}

}  // namespace starling::codelets
