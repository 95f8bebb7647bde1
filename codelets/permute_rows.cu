#include "codelets/kernel_support.cuh"
#include "codelets/permute_rows.hpp"

namespace starling::codelets {
namespace {

// to(i, j) = from(sources[i], j), or a plain copy without sources. A thread moves an entry at a
// time. Bound by the cache, which holds the rows that are read out of order.
template <class D>
__global__ void gather_rows(const std::int32_t* sources, View<D> from, View<D> to) {
  for_each_entry(to.rows, to.columns, [&](Index i, Index j) {
    to(i, j) = from(sources != nullptr ? Index{sources[i]} : i, j);
  });
}

}  // namespace

template <Scalar T>
void PermuteRows<T>::cuda(Cuda& cuda, View<const std::int32_t> sources, View<T> a) {
  using D = Device<T>;
  constexpr Index cached_entries = (Index{8} << 20) / sizeof(T);
  const Index most = std::clamp<Index>(cached_entries / a.rows, 1, a.columns);
  D* const room = cuda.workspace<D>(a.rows * most);
  for (Index first = 0; first < a.columns; first += most) {
    const Index width = std::min(most, a.columns - first);
    const View<D> part = on_device(a.block(0, first, a.rows, width));
    const View<D> old{room, a.rows, width, a.rows};
    launch_strided<gather_rows<D>>(cuda, a.rows * width, nullptr, part, old);
    launch_strided<gather_rows<D>>(cuda, a.rows * width, sources.data, old, part);
  }
}

#define INSTANTIATE(T) STARLING_CUDA_BODY(PermuteRows<T>)
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling::codelets
