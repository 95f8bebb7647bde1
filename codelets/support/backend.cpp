#include "codelets/support/backend.hpp"

#include <algorithm>
#include <vector>

#include "codelets/support/blas.hpp"
#include "codelets/support/openblas_hooks.hpp"

#if STARLING_CUDA
#include "codelets/blas/gemm.hpp"
#include "codelets/elementwise/scale_add.hpp"
#include "codelets/lu/factor_panel.hpp"
#include "codelets/lu/update_column.hpp"
#include "codelets/sparse/spmm.hpp"
#include "runtime/cuda/cuda_worker.hpp"
#endif

namespace starling::codelets {
namespace {

// A few milliseconds of GEMM on one core. The best run counts, since the first is cold.
perfmodels::Peak probe_cpu() {
  constexpr Index n = 256;
  std::vector<double> memory(2 * n * n, 1.0 / 3);
  const View<double> a = view(memory.data(), n, n);
  const View<double> c = view(memory.data() + n * n, n, n);
  double best = 1;
  for (int run = 0; run < 4; ++run) {
    const double start = now();
    Blas<double>::gemm(Operation::none, Operation::none, 1, a, a, 0, c);
    best = std::min(best, now() - start);
  }
  const double rate = 2.0 * n * n * n / std::max(best, 1e-6);
  return {
      .single_flops = 2 * rate, .double_flops = rate, .bytes_per_second = 10e9, .latency = 0.5e-6};
}

#if STARLING_CUDA
// The libraries load their code on first use. One step of LU reaches cuSOLVER and cuBLAS, a
// few more calls the kernels of a chain, and an identity of one entry reaches cuSPARSE.
void warm_up(Cuda& cuda) {
  constexpr Index n = 256;
  constexpr Index bytes = 16 * n * n * sizeof(double);
  void* memory = nullptr;
  runtime::check(cudaMalloc(&memory, bytes));
  const runtime::Owned<void*, cudaFree> owner(memory);
  runtime::check(cudaMemsetAsync(memory, 0, bytes, cuda.stream()));
  const View<double> all = view(static_cast<double*>(memory), n, 2 * n + 4);
  const View<double> panel = all.block(0, 0, n, n / 2);
  const View<Pivot> pivots = view(reinterpret_cast<Pivot*>(&all(0, 2 * n)), n / 2, 1);
  FactorPanel<double>::cuda(cuda, panel, pivots);
  FactorByLeaves<double>::cuda(cuda, panel, pivots);
  const std::array columns{all.block(0, n / 2, n, n / 4), all.block(0, n, n, n)};
  UpdateColumn<double>::cuda(cuda, panel, pivots, columns);

  const View<double> tall = view(all.data + 4 * n * n, 24 * n, n / 2);
  Gemm<double>::cuda(cuda, tall, tall, all.block(0, 0, n / 2, n / 2), {Operation::transpose});
  Add<double>::cuda(cuda, 1, panel, 0, all.block(0, n, n, n / 2));
  ScaleRows<double>::cuda(cuda, all.block(0, n, n, 1), panel);

  auto* indices = reinterpret_cast<std::int32_t*>(&all(0, 2 * n + 2));
  const std::array<std::int32_t, 2> starts{0, 1};
  runtime::check(cudaMemcpyAsync(indices, starts.data(), sizeof starts, cudaMemcpyHostToDevice,
                                 cuda.stream()));
  const SparseView<double> one{view(indices, 2, 1), view(indices, 1, 1), all.block(0, 0, 1, 1)};
  CusparseSpmm<double>::cuda(cuda, one, all.block(0, 1, 1, 1), all.block(0, n, 1, 1), 1, 0);
  runtime::check(cudaStreamSynchronize(cuda.stream()));
}
#else
void warm_up(Cuda& /*cuda*/) {}
#endif

}  // namespace

runtime::Backend backend() {
  reserve_blas_buffer();
  return {blas_library, probe_cpu, warm_up};
}

}  // namespace starling::codelets
