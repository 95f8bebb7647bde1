// q = A·p for a block of sparse rows, fused with the block's share of pᴴq.
#pragma once

#include "codelets/cg_state.hpp"
#include "codelets/sparse_block.hpp"

namespace starling::codelets {

/// Where the blocks of p that a task is given lie in the whole vector.
struct Reach {
  Index first_column = 0;  ///< Of the first of those blocks.
  Index first_row = 0;     ///< Of the rows being multiplied, whose block is among them.
};

/// The blocks as one array: in place where they adjoin, as they do at home, and copied otherwise.
template <class T, class Worker, class CopyBlock>
const T* joined(Worker& worker, Views<const T> blocks, CopyBlock copy_block) {
  Index length = 0;
  bool adjoin = true;
  for (const View<const T>& block : blocks) {
    adjoin = adjoin && block.data == blocks.front().data + length;
    length += block.rows;
  }
  if (adjoin) return blocks.front().data;
  T* whole = worker.template workspace<T>(length);
  T* next = whole;
  for (const View<const T>& block : blocks) {
    copy_block(worker, block, view(next, block.rows, 1));
    next += block.rows;
  }
  return whole;
}

template <Scalar T>
struct Spmv {
  static constexpr Kernel kernel{"spmv", precision_of<T>, {.cpu = {0.05}}};

  static Cost cost(SparseView<T> a, Views<const T> p, View<const CgState> state, View<T> q,
                   View<PartialSums> pq, Reach reach);
  static void cpu(Cpu& cpu, SparseView<T> a, Views<const T> p, View<const CgState> state, View<T> q,
                  View<PartialSums> pq, Reach reach);
  static void cuda(Cuda& cuda, SparseView<T> a, Views<const T> p, View<const CgState> state,
                   View<T> q, View<PartialSums> pq, Reach reach);
};

/// Does nothing if `state` is given and has stopped running.
template <Scalar T>
void multiply_vector(Graph& graph, const Hints& hints, const SparseBlock<T>& a,
                     std::span<const Tile<T>> p, const Reach& reach, const Tile<CgState>& state,
                     const Tile<T>& q, const Tile<PartialSums>& pq) {
  graph.submit<Spmv<T>>(hints, read(a), read(p), read(state), write(q), write(pq), reach);
}

}  // namespace starling::codelets
