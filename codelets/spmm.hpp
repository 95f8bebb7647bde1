// Y = α·A·X + β·Y for a block of sparse rows. X has as many rows as the matrix has columns.
#pragma once

#include "codelets/sparse_block.hpp"

namespace starling::codelets {

template <Scalar T>
struct Spmm {
  static constexpr Kernel kernel{"spmm", precision_of<T>, {.cpu = {0.04}}};

  static Cost cost(SparseView<T> a, View<const T> x, View<T> y, T alpha, T beta);
  static void cpu(Cpu& cpu, SparseView<T> a, View<const T> x, View<T> y, T alpha, T beta);
  static void cuda(Cuda& cuda, SparseView<T> a, View<const T> x, View<T> y, T alpha, T beta);
};

/// The same job by cuSPARSE, which copes better with long and uneven rows.
template <Scalar T>
struct CusparseSpmm : Spmm<T> {
  static constexpr Kernel kernel{"spmm_cusparse", precision_of<T>, Spmm<T>::kernel.prior};

  static void cuda(Cuda& cuda, SparseView<T> a, View<const T> x, View<T> y, T alpha, T beta);
};

template <Scalar T>
void multiply_sparse(Graph& graph, const Hints& hints, T alpha, const SparseBlock<T>& a,
                     const Tile<T>& x, T beta, const Tile<T>& y) {
  // cuSPARSE refuses a block with no entries, or with more than it has places.
  if (a.entries() == 0 || a.entries() > a.rows() * x.rows) {
    graph.submit<Spmm<T>>(hints, read(a), read(x), scaled(y, beta), alpha, beta);
  } else {
    graph.submit_faster<Spmm<T>, CusparseSpmm<T>>(hints, read(a), read(x), scaled(y, beta), alpha,
                                                  beta);
  }
}

}  // namespace starling::codelets
