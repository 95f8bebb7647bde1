// Matrices that are spread over the ranks of a cluster. All functions here are collective, except
// the accessors and those of `Distribution`.
#pragma once

#include <span>

#include <starling/cluster.hpp>
#include <starling/io.hpp>
#include <starling/krylov.hpp>
#include <starling/solve.hpp>

namespace starling {

namespace api {
struct Distributed;
template <class T>
struct DistributedDenseState;
template <class T>
struct DistributedLuState;
template <class T>
struct DistributedCsrState;
}  // namespace api

/// Blocks are dealt out in turn to a grid of ranks, which is filled row after row: ScaLAPACK's
/// layout, with the first block on rank 0.
struct BlockCyclic {
  std::size_t size = sizeof(BlockCyclic);
  /// Must divide the number of ranks. 0 gives the squarest grid; LU needs 1.
  Index grid_rows = 0;
  Index block_rows = 256;
  Index block_columns = 256;
};

/// Which entries of a matrix this rank holds. They form one *local* matrix, in their order.
class STARLING_API Distribution {
 public:
  Distribution(const Cluster& cluster, Index rows, Index columns, const BlockCyclic& layout = {});

  [[nodiscard]] Index rows() const;
  [[nodiscard]] Index columns() const;
  [[nodiscard]] Index grid_rows() const;
  [[nodiscard]] Index grid_columns() const;
  [[nodiscard]] Index local_rows() const;
  [[nodiscard]] Index local_columns() const;
  [[nodiscard]] Index global_row(Index local_row) const;
  [[nodiscard]] Index global_column(Index local_column) const;

 private:
  friend struct api::Distributed;
  struct State;
  std::shared_ptr<const State> state_;
};

/// A handle: copies refer to the same entries.
template <Scalar T>
class STARLING_API DistributedMatrix {
 public:
  /// Zeros, in host memory of its own.
  explicit DistributedMatrix(const Distribution& distribution);
  /// Borrows the local matrix, which may lie in any kind of memory.
  DistributedMatrix(const Distribution& distribution, View<T> local);

  [[nodiscard]] const Distribution& distribution() const;
  [[nodiscard]] View<T> local() const;

  // These three need memory that the host can reach.

  /// Sets each local entry to `entry(i, j)`, by its place in the whole matrix.
  void fill(const std::function<T(Index, Index)>& entry) const;
  /// `whole` counts only on the root.
  void scatter(View<const T> whole, int root = 0) const;
  void gather(View<T> whole, int root = 0) const;

 private:
  friend struct api::Distributed;
  std::shared_ptr<const api::DistributedDenseState<T>> state_;
};

/// Between any two layouts.
template <Scalar T>
STARLING_API Report copy(const DistributedMatrix<T>& source, const DistributedMatrix<T>& target);

/// C = α·op(A)·op(B) + β·C, in any layouts. `options.tile` bounds the side of a task.
template <Scalar T>
STARLING_API Report gemm(Operation op_a, Operation op_b, std::type_identity_t<T> alpha,
                         const DistributedMatrix<T>& a, const DistributedMatrix<T>& b,
                         std::type_identity_t<T> beta, const DistributedMatrix<T>& c,
                         const Options& options = {});
template <Scalar T>
Report gemm(std::type_identity_t<T> alpha, const DistributedMatrix<T>& a,
            const DistributedMatrix<T>& b, std::type_identity_t<T> beta,
            const DistributedMatrix<T>& c, const Options& options = {}) {
  return gemm(Operation::none, Operation::none, alpha, a, b, beta, c, options);
}

/// As `LuFactors`, and the same on all ranks. The factored matrix must stay unchanged.
template <Scalar T>
class STARLING_API DistributedLu {
 public:
  [[nodiscard]] Status status() const;
  [[nodiscard]] Index info() const;
  [[nodiscard]] std::span<const std::int32_t> pivots() const;
  [[nodiscard]] Report report() const;

  /// For few columns, which travel to the factors. `b` lies in host memory and has one shape on all
  /// ranks. Rank 0's entries count, and all ranks get the solution of op(A)·X = B.
  Report solve(Operation operation, View<T> b, const Options& options = {}) const;
  Report solve(View<T> b, const Options& options = {}) const {
    return solve(Operation::none, b, options);
  }
  /// The same for one right-hand side, as a container or a bare pointer.
  Report solve(Operation operation, VectorView<T> b, const Options& options = {}) const {
    const Index rows = b.size == VectorView<T>::unknown ? std::ssize(pivots()) : b.size;
    return solve(operation, view(b.data, rows, 1), options);
  }
  Report solve(VectorView<T> b, const Options& options = {}) const {
    return solve(Operation::none, b, options);
  }
  /// For many columns, to which the factors travel. The grid of `b` has one row.
  Report solve(Operation operation, const DistributedMatrix<T>& b,
               const Options& options = {}) const;
  Report solve(const DistributedMatrix<T>& b, const Options& options = {}) const {
    return solve(Operation::none, b, options);
  }

 private:
  friend struct api::Distributed;
  DistributedLu() = default;
  std::shared_ptr<api::DistributedLuState<T>> state_;
};

/// Factors in place. The grid has one row, and `block_columns`, at most 2048, is the panel's width.
template <Scalar T>
[[nodiscard]] STARLING_API DistributedLu<T> lu(const DistributedMatrix<T>& a,
                                               const LuOptions& options = {});

/// As `CholeskyFactor`, and the same on all ranks. The factored matrix must stay unchanged.
template <Scalar T>
class STARLING_API DistributedCholesky {
 public:
  [[nodiscard]] Status status() const { return status_; }
  [[nodiscard]] Index info() const { return info_; }
  [[nodiscard]] Report report() const { return report_; }

  /// `b` has any layout whose blocks have as many rows as the factor's.
  Report solve(const DistributedMatrix<T>& b, const Options& options = {}) const;

 private:
  friend struct api::Distributed;
  DistributedCholesky(DistributedMatrix<T> a, Triangle stored, Status status, Index info,
                      Report report)
      : a_(std::move(a)),
        stored_(stored),
        status_(status),
        info_(info),
        report_(std::move(report)) {}

  DistributedMatrix<T> a_;
  Triangle stored_;
  Status status_;
  Index info_;
  Report report_;
};

/// Factors one triangle in place, on any grid. The blocks are square, and are the tiles.
template <Scalar T>
[[nodiscard]] STARLING_API DistributedCholesky<T> cholesky(Triangle stored,
                                                           const DistributedMatrix<T>& a,
                                                           const CholeskyOptions& options = {});

/// A square sparse matrix of which each rank holds a run of rows, in the order of the ranks. It is
/// checked once and stays on the GPUs between solves. A handle, like `DistributedMatrix`.
template <Scalar T>
class STARLING_API DistributedCsr {
 public:
  /// Borrows this rank's rows, which may be none, and must stay unchanged. Their columns count in
  /// the whole matrix.
  DistributedCsr(const Cluster& cluster, const CsrView<T>& local, const Options& options = {});
  /// Deals out copies of the root's rows, so that the ranks have like amounts of work.
  static DistributedCsr scatter(const Cluster& cluster, const SparseData<T>& whole, int root = 0,
                                const Options& options = {});

  [[nodiscard]] Index rows() const;
  [[nodiscard]] Index first_row() const;
  [[nodiscard]] const CsrView<T>& local() const;

 private:
  friend struct api::Distributed;
  std::shared_ptr<api::DistributedCsrState<T>> state_;
};

/// b and x are this rank's rows. All ranks get one status, count and residual. The caller's
/// preconditioner is given this rank's rows, and `progress` on any rank may cancel.
STARLING_KRYLOV_CALL(STARLING_API, cg, DistributedCsr<T>, VectorView);
STARLING_KRYLOV_CALL(STARLING_API, bicgstab, DistributedCsr<T>, VectorView);
STARLING_KRYLOV_CALL(STARLING_API, bicg, DistributedCsr<T>, VectorView);
STARLING_KRYLOV_CALL(STARLING_API, minres, DistributedCsr<T>, VectorView);
STARLING_KRYLOV_CALL(STARLING_API, gmres, DistributedCsr<T>, VectorView);

namespace detail {
/// This rank's share of the rows that `root` holds, as `DistributedCsr::scatter` deals them out.
template <Scalar T>
STARLING_API SparseData<T> scatter_rows(const Cluster& cluster, const SparseData<T>& whole,
                                        int root);
}  // namespace detail

/// The checked solver, for a system that rank 0 holds whole. Only its arguments count, and only its
/// X is written; the others may pass empty views, to either of these calls. LU and the iterations
/// run on all ranks, and the other methods are refused. All ranks get one result, with a report
/// each.
template <Scalar T>
[[nodiscard]] STARLING_API SolveResult solve(const Cluster& cluster, const CsrView<T>& a,
                                             std::type_identity_t<Columns<const T>> b,
                                             std::type_identity_t<Columns<T>> x,
                                             const SolveOptions& options = {});
template <Scalar T>
[[nodiscard]] STARLING_API SolveResult solve(const Cluster& cluster, const View<const T>& a,
                                             std::type_identity_t<Columns<const T>> b,
                                             std::type_identity_t<Columns<T>> x,
                                             const SolveOptions& options = {});
template <Scalar T>
[[nodiscard]] SolveResult solve(const Cluster& cluster, const View<T>& a,
                                std::type_identity_t<Columns<const T>> b,
                                std::type_identity_t<Columns<T>> x,
                                const SolveOptions& options = {}) {
  return solve(cluster, View<const T>(a), b, x, options);
}

}  // namespace starling
