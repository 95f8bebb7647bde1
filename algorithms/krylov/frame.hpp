// What the Krylov solvers share: steps on whole vectors, and the loop around a recurrence.
#pragma once

#include "algorithms/krylov/methods.hpp"
#include "algorithms/krylov/operator.hpp"
#include "codelets/krylov/scalar_tasks.hpp"
#include "codelets/krylov/vector_step.hpp"

namespace starling::algorithms {

using codelets::Gate;
using codelets::StepControl;

/// A vector as a step uses it. One with no blocks is left out.
template <Scalar T>
struct Operand {
  std::span<const Tile<T>> blocks;
  runtime::Mode mode = runtime::Mode::read;
};

template <Scalar T>
Operand<T> in(const Blocks<T>& vector) {
  return {vector};
}
/// The old contents are lost even if the step's gate is shut.
template <Scalar T>
Operand<T> out(const Blocks<T>& vector) {
  return {vector, runtime::Mode::write};
}
template <Scalar T>
Operand<T> in_out(const Blocks<T>& vector) {
  return {vector, runtime::Mode::update};
}

/// For a method whose iterations differ with their place in a cycle, and update only r.
struct Cycle {
  Index length = 0;
  std::function<void(Index)> iteration;  ///< The last one must end `Phase::iterating`.
  std::function<void(Index)> finish;     ///< Updates x, after that many iterations.
};

/// Each part only submits steps, whose gates decide whether they act.
struct Recurrence {
  std::function<void()> set_up;          ///< Once.
  std::function<void()> restart;         ///< From the true residual in r.
  std::function<void()> iteration;       ///< Updates x and r.
  std::function<void()> probe_symmetry;  ///< Only for a method that needs a Hermitian matrix.
  /// A must be positive definite, and the error then falls in every iteration, even where the
  /// residual rises. So the last iterate is the best.
  bool minimizes_error = false;
  Cycle cycle;  ///< In place of `iteration`.
};

template <Scalar T>
class KrylovFrame {
  Graph& graph_;
  const KrylovJob<T>& job_;

 public:
  using Operands = std::initializer_list<Operand<T>>;

  KrylovFrame(Graph& graph, const KrylovJob<T>& job);

  /// Iterates until the true residual ends the solve.
  KrylovResult solve(const Recurrence& recurrence);

  /// The operands come in the order of the step's members. Unless the step has sums, they may be of
  /// a smaller system, in fewer blocks.
  template <template <class> class Step>
  void step(const StepControl& control, Operands operands) {
    run<typename Step<T>::Scalars>(control, operands,
                                   [&](Index i, const codelets::StepCall<T>& call) {
                                     codelets::run_step<Step>(graph_, on(i), call.rows(), call);
                                   });
  }

  /// matrix·v, and the step that uses it.
  template <template <class> class Step>
  void product(const StepControl& control, Operator<T>& matrix, const Blocks<T>& v,
               Operands operands) {
    const std::vector<codelets::RowsOfProduct<T>> rows = matrix.times(control.gate, v);
    run<typename Step<T>::Scalars>(
        control, operands, [&](Index i, const codelets::StepCall<T>& call) {
          codelets::run_product_step<Step, T>(graph_, on(i), rows[i], call);
        });
  }

  /// Whether the system is one block, whose iterations repeat in one task on a GPU.
  [[nodiscard]] bool repeats_on_gpu() const {
    return job_.fused_iterations > 0 && job_.a.cuts.count() == 1 &&
           on(0).placement == Placement::gpu;
  }

  /// For such a system: a codelet that makes a whole iteration.
  template <class Codelet>
  void whole_iteration(const codelets::SparseBlock<T>& matrix, Operands operands) {
    for_each_block({}, operands, [&](Index i, const codelets::StepCall<T>& call) {
      graph_.submit<Codelet>(on(i), read(matrix), call.vectors, update(state_), write(call.sums));
    });
  }

  /// After that, solves for another right-hand side from x = 0, under a `state` that has started
  /// over. `watch` sees the scalars between batches of iterations, and may stop them.
  codelets::KrylovState solve_again(const Recurrence& recurrence, const Blocks<T>& b,
                                    codelets::KrylovState state,
                                    const std::function<void(codelets::KrylovState&)>& watch);

  /// As one task, if the job's iterations are fused.
  void submit_together(const std::function<void()>& steps);
  void copy(const Blocks<T>& from, const Blocks<T>& to);
  [[nodiscard]] bool is_cancelled() const { return is_cancelled_; }
  /// Asks the caller's `progress`, if there is one. False once it has cancelled.
  bool may_go_on(Index iterations, double relative_residual);

  /// Compares rᴴAp with pᴴAr, and ends the solve if A is not Hermitian.
  void probe_symmetry(const Blocks<T>& p);

  void call(const codelets::CallersRoutines<T>& routines, Gate gate, const Blocks<T>& from,
            const Blocks<T>& to);

  [[nodiscard]] Graph& graph() const { return graph_; }
  [[nodiscard]] const Tile<codelets::KrylovState>& state() const { return state_; }

  /// With no blocks unless it is `needed`.
  [[nodiscard]] Blocks<T> new_vector(bool needed = true) const {
    return needed ? job_.a.new_vector(graph_) : Blocks<T>{};
  }

  const std::unique_ptr<Operator<T>> a = operator_for(*this, job_);
  const Blocks<T> r = new_vector();
  /// For products. Nothing in it lasts from one iteration to the next.
  const Blocks<T> q = new_vector();
  /// The weights of the scaled norm.
  const Blocks<T> u = new_vector(job_.a.survey.needs_weights());

 private:
  using Submit = std::function<void(Index, const codelets::StepCall<T>&)>;

  template <class Scalars>
  void run(StepControl control, Operands operands, const Submit& submit) {
    if (control.stage != 0) control.role = Scalars::role_of(control.stage);
    if (!for_each_block(control, operands, submit)) return;
    const Hints last = on(job_.a.cuts.count() - 1);
    if (ranks_sums_.empty()) {
      codelets::advance_scalars<Scalars, codelets::PartialSums>(graph_, last, control, sums_,
                                                                state_);
    } else {
      codelets::advance_scalars<Scalars, codelets::Sums>(graph_, last, control, ranks_sums_,
                                                         state_);
    }
  }
  /// Returns whether sums are left to be added up.
  bool for_each_block(StepControl control, Operands operands, const Submit& submit);
  [[nodiscard]] Hints on(Index i) const { return job_.a.step_hints(i); }

  void begin(const Recurrence& recurrence);
  void check_true_residual();
  [[nodiscard]] Index batch_after(const Recurrence& recurrence, Index iterations) const;
  void iterate(const Recurrence& recurrence, Index done, Index batch);
  codelets::KrylovState run_round(const Recurrence& recurrence,
                                  const codelets::KrylovScalars* before);
  codelets::KrylovState run_to_end(const Recurrence& recurrence);
  void report(codelets::KrylovState& state, Index iterations_before);
  [[nodiscard]] bool is_time_to_probe(const codelets::KrylovState& state, Index iterations_before);

  const Index limit_ = iteration_limit(job_.options.max_iterations, job_.a.cuts.extent());
  const Blocks<T>* b_ = &job_.b;
  Blocks<T> fallback_;  // A copy of the first guess, or of the best x after a cycle.
  double fallback_rr_ = 0;
  double least_rr_ = std::numeric_limits<double>::infinity();
  bool is_cancelled_ = false;
  Index next_probe_ = 0;
  Index cycle_start_ = 0;  // The iterations that x has been updated for.
  Tile<codelets::KrylovState> state_;
  std::vector<Tile<codelets::PartialSums>> sums_;
  std::vector<Tile<codelets::Sums>> ranks_sums_;
};

}  // namespace starling::algorithms
