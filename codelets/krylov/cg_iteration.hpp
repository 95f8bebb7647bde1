// A whole iteration of CG, without a preconditioner or with Jacobi's, on a small sparse system in
// one block. Where it is all that a fused task repeats, a GPU makes all the passes in one kernel.
#pragma once

#include "codelets/krylov/cg_steps.hpp"
#include "codelets/krylov/product_step.hpp"
#include "codelets/krylov/vector_step.hpp"

namespace starling::codelets {

/// A larger system is bound by memory, and not by the gaps between kernels. A long row would hold
/// up the whole grid.
template <class Rows>
constexpr bool suits_one_kernel(const Rows& a) {
  return is_given(a) && a.rows() <= 1 << 17 && a.entries() <= 1 << 20 && a.longest_row > 0 &&
         a.longest_row <= 32 + 4 * a.entries() / a.rows();
}

template <Scalar T>
struct CgIteration {
  static constexpr Kernel kernel{"cg_iteration", precision_of<T>, {.cpu = {0.05}}};
  /// The places in `vectors`. The last two may be left out.
  enum Vector { r, p, q, x, d, u };

  static Cost cost(SparseView<T> a, Views<T> vectors, View<KrylovState> /*state*/,
                   View<PartialSums> /*sums*/) {
    const double passes = 10 + (vectors[d].rows > 0 ? 2 : 0) + (vectors[u].rows > 0 ? 1 : 0);
    const Cost product = product_cost<T>(a, {});
    return {product.flops + step_cost<CgProjection, T>(a.rows(), 0).flops +
                step_cost<CgResidual, T>(a.rows(), 0).flops +
                step_cost<CgDirection, T>(a.rows(), 0).flops,
            product.bytes + passes * bytes_of(vectors[r])};
  }
  static void cpu(Cpu& cpu, SparseView<T> a, Views<T> vectors, View<KrylovState> state,
                  View<PartialSums> sums) {
    by_steps(cpu, a, vectors, state, sums);
  }
  static void cuda(Cuda& cuda, SparseView<T> a, Views<T> vectors, View<KrylovState> state,
                   View<PartialSums> sums);

 private:
  template <class Worker>
  static void by_steps(Worker& worker, SparseView<T> a, Views<T> v, View<KrylovState> state,
                       View<PartialSums> sums) {
    const auto run = [&]<class Codelet>(Codelet /*codelet*/, auto... arguments) {
      if constexpr (std::is_same_v<Worker, Cpu>) {
        Codelet::cpu(worker, arguments...);
      } else {
        Codelet::cuda(worker, arguments...);
      }
    };
    const auto control = [](Gate gate, int stage) {
      return StepControl{
          .gate = gate, .stage = stage, .role = CgScalars::role_of(stage), .concludes = true};
    };
    const View<const T> direction = v[p];
    const std::array projection{v[p], v[q]};
    const std::array residual{v[q], v[d], v[u], v[r]};
    const std::array update{v[r], v[d], v[p], v[x]};
    run(ProductStep<CgProjection, T>{}, a, View<const T>{}, Views<const T>(&direction, 1), 0,
        Views<T>(projection), state, sums, control(Gate::iterating, CgScalars::curvature), 0);
    run(VectorStep<CgResidual, T>{}, Views<T>(residual), state, sums,
        control(Gate::stepping, CgScalars::residual_and_turn), a.rows(), 0);
    run(VectorStep<CgDirection, T>{}, Views<T>(update), state, View<PartialSums>{},
        StepControl{Gate::stepping}, a.rows(), 0);
  }
};

}  // namespace starling::codelets
