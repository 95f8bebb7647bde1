// The set-up of algebraic multigrid, as one task. The sizes of its results depend on the entries,
// so they are not tiles: the body allocates them where it runs, and leaves them in the job.
#pragma once

#include <functional>

#include "codelets/elementwise/scaled_copy.hpp"
#include "codelets/multigrid/arrays.hpp"
#include "codelets/sparse/sparse_block.hpp"

namespace starling::codelets {

template <class U>
struct MultigridLevel {
  Csr<U> a;  ///< Left out on the first level, whose matrix is the caller's.
  /// For the smoother. No eigenvalue of diag(d)·A exceeds 1.
  Array<U> d;
  /// From the next level, and to it. The last level has neither.
  Csr<U> prolongator;
  Csr<U> restriction;
  /// A's pseudo-inverse, on a last level that is small and not the first.
  Array<U> inverse;
};

/// What the next matrix of the same pattern can use again.
template <Scalar T>
struct Transfers {
  std::vector<Csr<Plain<Double<T>>>> prolongators;
  Array<double> diagonal;  ///< The sizes of the entries that they were made for.
  runtime::Location location;
};

template <Scalar T>
struct MultigridJob {
  int shift = 0;                          ///< The levels are for A times that power of two.
  View<const Double<T>> near_null_space;  ///< In host memory. It may have no columns.
  runtime::Team* team = nullptr;
  /// Takes a device and bytes, and returns null if there is no room.
  std::function<std::shared_ptr<std::byte>(int, Index)> allocate_on_gpu;
  bool keeps_transfers = false;
  Transfers<T> transfers;  ///< An earlier matrix's, if any, and afterwards this one's.

  /// A GPU leaves none if it lacks the room, or if a row is too long for its kernels.
  std::vector<MultigridLevel<T>> levels;
  runtime::Location location;
};

template <Scalar T>
struct SetUpMultigrid {
  static constexpr Kernel kernel{
      "multigrid_set_up", precision_of<T>, {.cpu = {0.05}, .cuda = {0.05, 15e-6}}};

  /// It passes over A some fifty times. A GPU's steps are the host's waits for it.
  static Cost cost(SparseView<T> a, MultigridJob<T>* /*job*/) {
    return {50 * flops_per_product<T> * real_of(a.entries()), 50 * a.bytes(), 300};
  }
  static void cpu(Cpu& cpu, SparseView<T> a, MultigridJob<T>* job);
  static void cuda(Cuda& cuda, SparseView<T> a, MultigridJob<T>* job);
};

}  // namespace starling::codelets
