// The command under an MPI launcher. Rank 0 runs it as ever: it reads, writes and reports.
// For the arithmetic it calls on the other ranks, which wait for that in `serve`.
#pragma once

#include <optional>

#include <starling/distributed.hpp>

#include "tools/any_matrix.hpp"
#include "tools/cost.hpp"

namespace starling::tools {

/// Empty unless there are several ranks. Its owner is `main`.
std::optional<Cluster>& cluster();
/// Makes the cluster if a launcher has started several ranks, which must have the same arguments.
void join_ranks(std::span<char*> arguments);
inline int rank_count() { return cluster() ? cluster()->size() : 1; }
inline bool is_leader() { return !cluster() || cluster()->rank() == 0; }

/// Returns when rank 0 calls `dismiss`.
void serve();
void dismiss();

// These are for rank 0, and take whole matrices. Each adds the work of all ranks to `cost`.

template <Scalar T>
void multiply_on_ranks(const AnyMatrix<T>& a, const DenseData<T>& b, DenseData<T>& c, Index tile,
                       Cost& cost);

/// X holds B at first.
template <Scalar T>
SolveResult solve_on_ranks(const AnyMatrix<T>& a, DenseData<T>& x, const SolveOptions& options,
                           Cost& cost);

}  // namespace starling::tools
