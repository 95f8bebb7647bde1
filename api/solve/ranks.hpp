// The checked solver on a cluster. Rank 0 decides and checks as it would alone. For the arithmetic
// it calls on the other ranks, which wait for that in `serve`.
#pragma once

#include <optional>

#include <starling/distributed.hpp>

#include "runtime/tasks/ledger.hpp"

namespace starling::api {

template <Scalar T>
class Ranks {
 public:
  /// Of the block columns in which rank 0 reads and scales A.
  static constexpr Index copy_width = 256;

  /// This rank's work goes into the ledger.
  Ranks(const Cluster& cluster, runtime::Ledger& ledger) : cluster_(cluster), ledger_(ledger) {}

  /// Returns rank 0's result, when that rank calls `dismiss`.
  SolveResult serve();
  void dismiss(const SolveResult& result);

  // For rank 0. `solve` uses the latest factors, and `iterate` the latest matrix that was spread.

  /// Returns LAPACK's `info`.
  Index factor(View<const T> a, const LuOptions& options);
  void solve(Operation operation, View<T> b);
  void spread(const SparseData<T>& a, const Options& options);
  KrylovResult iterate(Method method, View<const T> b, View<T> x, const KrylovOptions& options);

 private:
  /// All that the other ranks need to make the same calls as rank 0.
  struct Job {
    enum class Kind { done, factor, solve, spread, iterate };

    Kind kind = Kind::done;
    Index rows = 0;
    Index columns = 0;
    Operation operation = Operation::none;
    Method method = Method::automatic;
    LuOptions lu;
    KrylovOptions krylov;  ///< Without its pointers.
  };

  Job announce(const Job& job) const { return cluster_.broadcast(std::vector{job}).front(); }
  // On all ranks. The matrices count on rank 0 alone.
  Index factor(const Job& job, View<const T> a);
  void solve(const Job& job, View<T> b);
  void spread(const Job& job, const SparseData<T>& a);
  KrylovResult iterate(const Job& job, View<const T> b, View<T> x, const KrylovOptions& options);
  [[nodiscard]] SolveResult share(SolveResult result) const;

  const Cluster& cluster_;
  runtime::Ledger& ledger_;
  std::optional<DistributedLu<T>> factors_;
  Options solving_;
  std::optional<DistributedCsr<T>> rows_;
};

}  // namespace starling::api
