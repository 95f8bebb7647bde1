// Cholesky's factorization of one triangle of a square tile.
#pragma once

#include "codelets/support/codelet.hpp"

namespace starling::codelets {

struct CholeskyInfo {
  std::int32_t info = 0;        ///< LAPACK's.
  std::int32_t not_finite = 0;  ///< The triangle held a NaN or an infinity.

  [[nodiscard]] Status status() const {
    if (not_finite != 0) return Status::not_finite;
    return info != 0 ? Status::not_positive_definite : Status::success;
  }
};

template <Scalar T>
struct FactorDiagonal {
  static constexpr Kernel kernel{
      "factor_diagonal", precision_of<T>, {.cpu = {0.7}, .cuda = {0.75, 0.4e-6}}};

  static Cost cost(View<T> a, View<CholeskyInfo> /*info*/, Triangle /*stored*/) {
    const double n = real_of(a.rows);
    return {flops_per_product<T> * n * n * n / 6, bytes_of(a), n};
  }
  static void cpu(Cpu& cpu, View<T> a, View<CholeskyInfo> info, Triangle stored);
  static void cuda(Cuda& cuda, View<T> a, View<CholeskyInfo> info, Triangle stored);
};

template <Scalar T>
void factor_diagonal(Submitter& graph, const Hints& hints, Triangle stored, const Tile<T>& a,
                     const Tile<CholeskyInfo>& info) {
  graph.submit<FactorDiagonal<T>>(hints, update(a), write(info), stored);
}

}  // namespace starling::codelets
