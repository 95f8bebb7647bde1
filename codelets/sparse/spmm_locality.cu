#include "codelets/sparse/spmm_locality.hpp"
#include "codelets/support/kernel_support.cuh"

namespace starling::codelets {
namespace {

// One thread block, with a vote for each thread. Bound by latency.
__global__ void count_votes(LocalitySample sample, Locality* result) {
  const int vote = sample.vote(static_cast<int>(threadIdx.x));
  const int in_favour = __syncthreads_count(vote > 0);
  const int against = __syncthreads_count(vote < 0);
  if (threadIdx.x == 0) *result = in_favour > against ? Locality::local : Locality::scattered;
}

}  // namespace

void SampleLocality::cuda(Cuda& cuda, View<const std::int32_t> starts,
                          View<const std::int32_t> columns, int base, View<Locality> result) {
  count_votes<<<1, LocalitySample::size, 0, cuda.stream()>>>({starts, columns.data, base},
                                                             result.data);
  check(cudaGetLastError());
}

}  // namespace starling::codelets
