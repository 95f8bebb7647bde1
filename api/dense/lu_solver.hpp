// One call's use of LU factors: its checks, its plan, and the tiles that its tasks read.
#pragma once

#include "api/dense/lu_state.hpp"
#include "planning/lu_solve_plan.hpp"

namespace starling::api {

/// Refuses factors that are not square or no longer there, and waits for them.
template <Scalar T>
const LuState<T>& solvable(std::string_view call, LuState<T>& state);

/// For `solvable` factors that are neither empty nor singular.
template <Scalar T>
class LuSolver {
 public:
  LuSolver(std::string_view name, LuState<T>& factors, const Options& options)
      : factors_(factors), tile_(options.tile), call_(name, options) {}

  Report solve(Operation operation, View<T> b);
  Report solve(Operation operation, MatrixState<T>& b);

  /// Prepares for about so many calls of `apply_inverse`, which then share the factors' journey.
  void expect_vectors(Index count);
  /// x = op(L·U)⁻¹·x in pageable memory. The rows are not exchanged.
  void apply_inverse(Operation operation, std::span<T> x);
  /// After `expect_vectors`.
  bool factors_hold_nan();

 private:
  void prepare(const SolveOperand& right_sides, Index solves);
  [[nodiscard]] bool uses_kept_tiles() const { return columns_ == factors_.tiles; }
  [[nodiscard]] runtime::Tile<std::int32_t> row_order() const;
  Report run(Operation operation, const runtime::Tile<std::int32_t>& order, View<T> b,
             const runtime::Location& location);

  LuState<T>& factors_;
  Index tile_;
  Call call_;
  SolvePlan plan_{};
  std::shared_ptr<const TiledMatrix<T>> columns_;
};

}  // namespace starling::api
