// The calls that calibration times, on made-up data.
#pragma once

#include <starling/memory.hpp>
#include <starling/options.hpp>

namespace starling::api {

/// Each returns its seconds, or infinity if the size does not fit the arrays.
template <Scalar T>
class Workloads {
 public:
  /// Holds three arrays of `bytes`.
  Workloads(Index bytes, Placement placement, bool pinned);

  /// With `tile` 0, the models choose as for any call.
  double gemm(Index n, Index tile);
  double lu(Index rows, Index columns, Index tile);
  double lu_and_solve(Index n, Index tile);
  double cholesky(Index n, Index tile);
  /// Only double precisions have this call.
  double solve_mixed(Index n, Index tile);
  /// Also runs the other elementwise codelets, and the norms.
  double copy_and_scale(Index n);
  double cg(Index rows);
  double spmm(Index rows);

 private:
  template <class Multiply>
  double with_stencil(Index rows, Multiply use);

  Index size_;
  Placement placement_;
  PinnedVector<T> pinned_;
  std::vector<T> pageable_;
  T* random_;  // Never written.
  T* first_;
  T* second_;
};

}  // namespace starling::api
