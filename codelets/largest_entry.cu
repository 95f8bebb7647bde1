#include "codelets/kernel_support.cuh"
#include "codelets/largest_entry.hpp"

namespace starling::codelets {
namespace {

// The largest part of any entry, one for each thread block. Bound by memory.
template <class D>
__global__ void find_largest(View<const D> x, PartialSums* largest) {
  Sums most;
  for (Index i = thread_in_grid(); i < x.rows; i += threads_in_grid()) {
    const auto entry = as_complex(x.data[i]);
    most.include({fmax(fabs(entry.real), fabs(entry.imag))}, Reduction::maximum);
  }
  store_block_sums(most, largest, Reduction::maximum);
}

}  // namespace

template <Scalar T>
void LargestEntry<T>::cuda(Cuda& cuda, View<const T> x, View<PartialSums> largest) {
  launch_strided<find_largest<Device<T>>>(cuda, x.rows, on_device(x), largest.data);
}

#define INSTANTIATE(T) STARLING_CUDA_BODY(LargestEntry<T>)
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling::codelets
