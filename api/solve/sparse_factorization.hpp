// Sparse LU of the checked solver's matrix. Its analysis comes first and alone, since that tells
// what the factorization will cost.
#pragma once

#include "api/solve/host_matrix.hpp"
#include "codelets/sparse/sparse_lu.hpp"
#include "planning/planner.hpp"

namespace starling::api {

template <Scalar T>
class SparseFactorization : Immovable {
 public:
  /// Does no work yet. It may use `room` bytes.
  SparseFactorization(const HostMatrix<T>& a, planning::Planner planner, double room)
      : a_(a), planner_(std::move(planner)), room_(room) {}

  /// Orders the unknowns, or orders them better, if that is expected to take at most `seconds` and
  /// to pay. Returns whether there is an ordering.
  bool analyse(double seconds = HUGE_VAL);

  // These three need an ordering.
  [[nodiscard]] const codelets::FactorSize& size() const { return lu_->size(); }
  [[nodiscard]] bool fits() const { return size().bytes <= room_; }
  /// For the factors and the checked solve of that many columns.
  [[nodiscard]] double seconds_for(Index columns) const;

  [[nodiscard]] double room() const { return std::max(room_, 0.0); }
  /// The least that it needs, as far as that is known.
  [[nodiscard]] double bytes() const { return lu_ ? size().bytes : bytes_to_analyse(); }

  /// As in `Factors`, but any zero pivot counts as the first.
  Index factor(const Scaling& scaling, double shift);
  void solve(Operation operation, View<T> b);

 private:
  [[nodiscard]] double bytes_to_analyse() const;
  [[nodiscard]] double seconds_to_order(codelets::Ordering ordering) const;
  [[nodiscard]] double seconds_to_factor() const;
  void add(Index row, Index column, T value);
  void order_with_diagonal();
  void balance();

  const HostMatrix<T>& a_;
  planning::Planner planner_;
  double room_;
  /// A's that are not zero. A whole diagonal follows only once a shift needs it, since it would
  /// spoil the ordering of a matrix whose large entries lie elsewhere.
  codelets::Triplets<T> entries_;
  Index nonzeros_ = 0;
  codelets::Ordering ordering_ = codelets::Ordering::minimum_degree;
  std::unique_ptr<codelets::SparseLu<T>> lu_;
  Scaling balancing_;  ///< Beyond the caller's scaling.
  bool has_dissected_ = false;
  bool has_factored_ = false;
};

}  // namespace starling::api
