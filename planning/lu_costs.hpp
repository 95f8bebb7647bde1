// What the models expect of LU's tasks, for block columns of one width.
#pragma once

#include "planning/lu_plan.hpp"

namespace starling::planning {

/// In seconds, for the tasks of panel k. The scalar type is gone, so that plans are written once.
class LuCosts {
 public:
  virtual ~LuCosts() = default;

  /// By the faster implementation.
  [[nodiscard]] virtual double panel(Processor processor, Index width, Index k) const = 0;
  [[nodiscard]] virtual double panel_on_team(Index width, Index k) const = 0;
  /// Of that many single columns, in one task.
  [[nodiscard]] virtual double update(Processor processor, Index width, Index k,
                                      Index columns) const = 0;
  /// All exchanges to the left, on one worker.
  [[nodiscard]] virtual double left_swaps(Processor processor) const = 0;
  /// The whole matrix as one panel, on the calling thread.
  [[nodiscard]] virtual double directly() const = 0;

  [[nodiscard]] virtual CallKind kind() const = 0;
  [[nodiscard]] virtual Index element_bytes() const = 0;
};

/// Keeps both references.
template <Scalar T>
std::unique_ptr<LuCosts> lu_costs(const Planner& planner, const LuProblem& problem);

/// The block columns of that width that a GPU has room for.
Index block_columns_that_fit(const Planner& planner, const LuProblem& problem, const LuCosts& costs,
                             Index width);

/// Panels and updates on the GPU, or some panels on the cores, as the columns flow in and out.
LuPlan plan_lu_on_gpu(const Planner& planner, const LuProblem& problem, const LuCosts& costs,
                      Index width);

}  // namespace starling::planning
