// The row starts are checked first, which reads little. The product checks each column as it uses
// it, and writes to a workspace that mostly stays in the cache. Only then does the result go into
// y.
#include "codelets/sparse/checked_spmv.hpp"
#include "codelets/sparse/spmm_vector.cuh"

namespace starling::codelets {
namespace {

// A start to a thread. Unless `narrowed` is null, it gets them in 32 bits. Bound by memory.
template <class Start>
__global__ void check_starts(View<const Start> starts, Index first, Index last,
                             std::int32_t* narrowed, int* is_bad) {
  admit_next_kernel();
#pragma unroll 4
  for (Index i = thread_in_grid(); i < starts.rows; i += threads_in_grid()) {
    const Index start = starts.data[i];
    const bool fits = i + 1 < starts.rows ? start <= starts.data[i + 1] : start == last;
    if (!fits || (i == 0 && start != first)) *is_bad = 1;
    if (narrowed != nullptr) narrowed[i] = static_cast<std::int32_t>(start);
  }
}

// An entry to a thread. Bound by memory.
template <class D>
__global__ void blend_unless_bad(const D* product, View<D> y, Weights<D> weights,
                                 const int* is_bad) {
  if (__ldcg(is_bad) != 0) return;
#pragma unroll 4
  for (Index i = thread_in_grid(); i < y.rows; i += threads_in_grid())
    y.data[i] = weights.blend(product[i], weights.old(y.data + i));
}

}  // namespace

template <Scalar T, class Start>
void CheckedSpmv<T, Start>::cuda(Cuda& cuda, View<const Start> starts,
                                 View<const std::int32_t> columns, View<const T> values,
                                 View<const T> x, View<T> y, View<std::int32_t> is_bad, T alpha,
                                 T beta, int base) {
  using D = Device<T>;
  constexpr bool is_wide = sizeof(Start) > sizeof(std::int32_t);
  const PathProduct<D, Suspect> along_path(cuda, y.rows, values.rows);
  const Index for_starts = is_wide ? divide_up(starts.rows * sizeof(std::int32_t), sizeof(D)) : 0;
  D* const room = cuda.workspace<D>(along_path.room() + y.rows + for_starts);
  D* const product = room + along_path.room();
  auto* const narrowed = is_wide ? reinterpret_cast<std::int32_t*>(product + y.rows) : nullptr;

  check(cudaMemsetAsync(is_bad.data, 0, sizeof(int), cuda.stream()));
  launch_strided<check_starts<Start>>(cuda, starts.rows, starts, Index{base}, values.rows + base,
                                      narrowed, is_bad.data);
  along_path.run({.starts = is_wide ? narrowed : reinterpret_cast<const std::int32_t*>(starts.data),
                  .columns = columns.data,
                  .values = on_device(values).data,
                  .rows = narrow(y.rows),
                  .entries = narrow(values.rows),
                  .base = base,
                  .origin = base},
                 on_device(x).data, product, {on_device(T{1}), on_device(T{0})}, room,
                 {is_bad.data, static_cast<unsigned>(x.rows)});
  launch_strided<blend_unless_bad<D>>(cuda, y.rows, product, on_device(y),
                                      Weights<D>{on_device(alpha), on_device(beta)}, is_bad.data);
}

#define INSTANTIATE(T)                             \
  STARLING_CUDA_BODY(CheckedSpmv<T, std::int32_t>) \
  STARLING_CUDA_BODY(CheckedSpmv<T, std::int64_t>)
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling::codelets
