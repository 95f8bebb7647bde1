#include "codelets/spmv.hpp"

#include "codelets/copy.hpp"

namespace starling::codelets {

template <Scalar T>
Cost Spmv<T>::cost(SparseView<T> a, Views<const T> /*p*/, View<const CgState> /*state*/, View<T> q,
                   View<PartialSums> /*pq*/, Reach /*reach*/) {
  return {flops_per_product<T> * real_of(a.entries() + a.rows()), a.bytes() + 2 * bytes_of(q)};
}

template <Scalar T>
void Spmv<T>::cpu(Cpu& cpu, SparseView<T> a, Views<const T> p, View<const CgState> state, View<T> q,
                  View<PartialSums> pq, Reach reach) {
  if (state.data != nullptr && !state.data->running) return;
  const T* near = joined(cpu, p, Copy<T>::cpu);
  const T* own = near + (reach.first_row - reach.first_column);
  const Index shift = reach.first_column + a.base;
  double curvature = 0;
  Index at = 0;
  for (Index i = 0; i < q.rows; ++i) {
    T sum{0};
    for (const Index end = a.starts.data[i + 1] - a.base; at < end; ++at) {
      sum += times(a.values.data[at], near[a.columns.data[at] - shift]);
    }
    q.data[i] = sum;
    curvature += real_dot(own[i], sum);
  }
  pq.data->set({curvature});
}

#define INSTANTIATE(T) template struct Spmv<T>;
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling::codelets
