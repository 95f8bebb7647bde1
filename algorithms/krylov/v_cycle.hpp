// Multigrid as a preconditioner. It smooths alike before and after the coarse correction, so it is
// Hermitian and positive definite if A is.
#pragma once

#include "algorithms/krylov/chebyshev_weights.hpp"
#include "algorithms/krylov/hierarchy.hpp"
#include "algorithms/krylov/preconditioner.hpp"
#include "codelets/krylov/chebyshev_steps.hpp"
#include "codelets/krylov/frame_steps.hpp"

namespace starling::algorithms {

template <Scalar T>
class VCycle final : public Preconditioner<T> {
 public:
  VCycle(KrylovFrame<T>& frame, const Hierarchy<T>& hierarchy)
      : frame_(frame), levels_(hierarchy.levels) {
    for (const auto& level : levels_) {
      const auto vector = [&] { return new_vector<T>(frame.graph(), level.cuts); };
      work_.push_back(work_.empty() ? Work{vector()} : Work{vector(), vector(), vector()});
    }
  }

  [[nodiscard]] bool is_diagonal() const override { return false; }

  // Chebyshev's steps divide by the largest eigenvalue. This stage makes that 1, as the d's need.
  void set_up() override {
    frame_.template step<codelets::ScaleByDiagonal>(
        {Gate::starting, codelets::ChebyshevScalars::power_start},
        {{}, in(levels_[0].d), out(work_[0].spare)});
  }

  void apply(Gate gate, const Blocks<T>& r, const Blocks<T>& z) override { cycle(gate, 0, r, z); }

 private:
  struct Work {
    Blocks<T> spare;
    Blocks<T> r;  ///< The first level has the solver's own r and z.
    Blocks<T> z;
  };

  // NOLINTNEXTLINE(misc-no-recursion): each level has at most 4/5 of the rows before it
  void cycle(Gate gate, std::size_t depth, const Blocks<T>& r, const Blocks<T>& z) {
    const auto& level = levels_[depth];
    const auto add_product = [&](Operand<T> from, double sign, Operator<T>& matrix,
                                 const Blocks<T>& v, const Blocks<T>& to) {
      frame_.template product<codelets::AddProduct>({.gate = gate, .constants = {sign}}, matrix, v,
                                                    {from, out(to)});
    };
    if (level.inverse) return add_product({}, 1, *level.inverse, r, z);

    // The smoother is two terms of Chebyshev's iteration, for the eigenvalues from 1/8 to 1.
    ChebyshevWeights weights(1.0 / 8, 1);
    const StepControl first{.gate = gate, .constants = weights.first()};
    const StepControl second{.gate = gate, .constants = weights.next()};
    Operator<T>& a = level.a ? *level.a : *frame_.a;
    const Blocks<T>& spare = work_[depth].spare;
    const auto term = [&](const StepControl& control, Operand<T> previous, const Blocks<T>& current,
                          const Blocks<T>& next) {
      frame_.template product<codelets::ChebyshevTerm>(
          control, a, current, {in(r), in(level.d), in(current), previous, out(next)});
    };

    frame_.template step<codelets::ScaleByDiagonal>(first, {in(r), in(level.d), out(spare)});
    term(second, {}, spare, z);
    if (!level.restriction) return;
    const Work& coarse = work_[depth + 1];
    add_product(in(r), -1, a, z, spare);
    add_product({}, 1, *level.restriction, spare, coarse.r);
    cycle(gate, depth + 1, coarse.r, coarse.z);
    add_product(in(z), 1, *level.prolongator, coarse.z, z);
    term(first, {}, z, spare);
    term(second, in(z), spare, z);
  }

  KrylovFrame<T>& frame_;
  const std::vector<typename Hierarchy<T>::Level>& levels_;
  std::vector<Work> work_;
};

}  // namespace starling::algorithms
