#include "codelets/substitute.hpp"

#include <algorithm>

#if STARLING_CUDA
#include "codelets/cublas.hpp"
#endif

namespace starling::codelets {

template <Scalar T>
Cost Substitute<T>::cost(View<const T> a, View<T> b, Triangular /*triangle*/) {
  const double order = real_of(std::min(a.rows, a.columns));
  // A GPU goes through one vector's steps four times as fast.
  return {flops_per_product<T> * (real_of(a.rows) - order / 2) * order * real_of(b.columns),
          bytes_of(a) + 2 * bytes_of(b), b.columns == 1 ? order / 4 : order};
}

template <Scalar T>
void Substitute<T>::cpu(Cpu& /*cpu*/, View<const T> a, View<T> b, Triangular triangle) {
  const SubstitutionParts<T> parts(a, b, triangle);
  Blas<T>::trsm(triangle, parts.diagonal, parts.solved);
  if (parts.rest.rows == 0) return;
  Blas<T>::subtract_product(Operation::none, parts.others, parts.solved, parts.rest);
}

#if STARLING_CUDA
template <Scalar T>
void Substitute<T>::cuda(Cuda& cuda, View<const T> a, View<T> b, Triangular triangle) {
  const SubstitutionParts<T> parts(a, b, triangle);
  Cublas<T>::trsm(cuda, triangle, parts.diagonal, parts.solved);
  if (parts.rest.rows == 0) return;
  Cublas<T>::gemm(cuda, Operation::none, Operation::none, T{-1}, parts.others, parts.solved, T{1},
                  parts.rest);
}
#endif

#define INSTANTIATE(T) template struct Substitute<T>;
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling::codelets
