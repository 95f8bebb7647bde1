#include "codelets/blas/short_gemm.hpp"

#include <cublasLt.h>

#include <algorithm>
#include <bit>
#include <optional>

#include "codelets/support/cublas.hpp"

namespace starling::codelets {
namespace {

constexpr std::uint64_t lt_workspace_bytes = 4 << 20;

/// All that the choice of a kernel depends on.
struct GemmShape {
  struct Operand {
    Index rows;
    Index columns;
    Index ld;
    std::uint32_t alignment;

    bool operator==(const Operand&) const = default;
  };

  cublasLtHandle_t handle;
  cudaDataType type;
  std::array<cublasOperation_t, 2> operations;
  std::array<Operand, 3> operands;

  bool operator==(const GemmShape&) const = default;

  template <class T>
  static Operand of(View<T> a) {
    const int zeros = std::countr_zero(reinterpret_cast<std::uintptr_t>(a.data) | 256U);
    return {a.rows, a.columns, a.ld, 1U << zeros};
  }
};

struct ChosenGemm {
  explicit ChosenGemm(const GemmShape& wanted) : shape(wanted) {
    const bool is_single = shape.type == CUDA_R_32F || shape.type == CUDA_C_32F;
    // See `Cublas::math`.
    check(cublasLtMatmulDescInit(
        &product, is_single ? CUBLAS_COMPUTE_32F_PEDANTIC : CUBLAS_COMPUTE_64F, shape.type));
    for (const int i : {0, 1}) {
      check(cublasLtMatmulDescSetAttribute(
          &product, i == 0 ? CUBLASLT_MATMUL_DESC_TRANSA : CUBLASLT_MATMUL_DESC_TRANSB,
          &shape.operations[i], sizeof(cublasOperation_t)));
    }
    cublasLtMatmulPreferenceOpaque_t limits{};
    check(cublasLtMatmulPreferenceInit(&limits));
    const auto limit = [&](cublasLtMatmulPreferenceAttributes_t which, auto value) {
      check(cublasLtMatmulPreferenceSetAttribute(&limits, which, &value, sizeof value));
    };
    limit(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, lt_workspace_bytes);
    limit(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, shape.operands[0].alignment);
    limit(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, shape.operands[1].alignment);
    limit(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, shape.operands[2].alignment);
    limit(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, shape.operands[2].alignment);
    for (const int i : {0, 1, 2}) {
      const GemmShape::Operand& each = shape.operands[i];
      check(cublasLtMatrixLayoutInit(&layouts[i], shape.type, each.rows, each.columns, each.ld));
    }
    auto& [a, b, c] = layouts;
    int count = 0;
    exists = cublasLtMatmulAlgoGetHeuristic(shape.handle, &product, &a, &b, &c, &c, &limits, 1,
                                            &best, &count) == CUBLAS_STATUS_SUCCESS &&
             count == 1;
  }

  GemmShape shape;
  cublasLtMatmulDescOpaque_t product{};
  std::array<cublasLtMatrixLayoutOpaque_t, 3> layouts{};
  cublasLtMatmulHeuristicResult_t best{};
  bool exists = false;
};

ChosenGemm& chosen_for(const GemmShape& shape) {
  // Without a destructor, so that they serve calls from those of other objects.
  thread_local std::array<std::optional<ChosenGemm>, 8> known;
  thread_local std::size_t next = 0;
  const auto found =
      std::ranges::find_if(known, [&](const auto& each) { return each && each->shape == shape; });
  return found != known.end() ? **found : known[next++ % known.size()].emplace(shape);
}

}  // namespace

template <Scalar T>
bool queue_short_gemm(Cuda& cuda, View<const T> a, View<const T> b, View<T> c,
                      typename Gemm<T>::Scalars scalars) {
  constexpr double most_flops = 1e10;
  if (std::min({a.rows, a.columns, b.rows, b.columns}) < 16 ||
      Gemm<T>::cost(a, b, c, scalars).flops > most_flops)
    return false;
  // A handle of cuBLAS is also one of cuBLASLt.
  auto* const handle = reinterpret_cast<cublasLtHandle_t>(cuda.blas(Cublas<T>::math));
  ChosenGemm& chosen = chosen_for(
      {handle,
       cuda_type<T>,
       {cublas_operation(simplest<T>(scalars.op_a)), cublas_operation(simplest<T>(scalars.op_b))},
       {GemmShape::of(a), GemmShape::of(b), GemmShape::of(c)}});
  if (!chosen.exists) return false;
  const auto alpha = cublas_scalar(scalars.alpha);
  const auto beta = cublas_scalar(scalars.beta);
  const std::size_t bytes = chosen.best.workspaceSize;
  auto& [of_a, of_b, of_c] = chosen.layouts;
  const cublasStatus_t status = cublasLtMatmul(
      handle, &chosen.product, &alpha, a.data, &of_a, b.data, &of_b, &beta, c.data, &of_c, c.data,
      &of_c, &chosen.best.algo, bytes > 0 ? cuda.workspace<std::byte>(narrow(bytes)) : nullptr,
      bytes, cuda.stream());
  if (status == CUBLAS_STATUS_NOT_SUPPORTED) return false;
  check(status);
  return true;
}

STARLING_INSTANTIATE_FUNCTION(queue_short_gemm)

}  // namespace starling::codelets
