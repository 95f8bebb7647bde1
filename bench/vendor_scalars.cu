// One thread each, so the launch bounds their speed. A batch runs on after convergence, where the
// denominators may reach zero; a step of zero then leaves x as it is.
#include "bench/vendor_scalars.hpp"

namespace starling::bench {
namespace {

template <class T>
__global__ void set_alpha(CgScalars<T>* s) {
  s->alpha = s->pq > 0 ? s->rr / s->pq : 0;
  s->minus_alpha = -s->alpha;
  s->previous_rr = s->rr;
}

template <class T>
__global__ void set_beta(CgScalars<T>* s) {
  s->beta = s->previous_rr > 0 ? s->rr / s->previous_rr : 0;
}

template <class T>
cudaError_t launch_alone(void (*kernel)(CgScalars<T>*), CgScalars<T>* scalars,
                         cudaStream_t stream) {
  void* arguments[] = {&scalars};
  return cudaLaunchKernel(reinterpret_cast<const void*>(kernel), 1, 1, arguments, 0, stream);
}

}  // namespace

template <class T>
cudaError_t queue_alpha(CgScalars<T>* scalars, cudaStream_t stream) {
  return launch_alone(set_alpha<T>, scalars, stream);
}

template <class T>
cudaError_t queue_beta(CgScalars<T>* scalars, cudaStream_t stream) {
  return launch_alone(set_beta<T>, scalars, stream);
}

template cudaError_t queue_alpha(CgScalars<float>*, cudaStream_t);
template cudaError_t queue_alpha(CgScalars<double>*, cudaStream_t);
template cudaError_t queue_beta(CgScalars<float>*, cudaStream_t);
template cudaError_t queue_beta(CgScalars<double>*, cudaStream_t);

}  // namespace starling::bench
