#include "codelets/substitute.hpp"

#include <algorithm>

#if STARLING_CUDA
#include "codelets/cublas.hpp"
#endif

namespace starling::codelets {
namespace {

template <Scalar T>
struct Parts {
  View<const T> diagonal;
  View<const T> others;
  View<T> solved;
  View<T> rest;

  Parts(View<const T> a, View<T> b, Triangle triangle) {
    const Index order = std::min(a.rows, a.columns);
    const Index remaining = a.rows - order;
    const Index diagonal_at = triangle == Triangle::upper ? remaining : 0;
    const Index others_at = triangle == Triangle::upper ? 0 : order;
    diagonal = a.block(diagonal_at, 0, order, order);
    others = a.block(others_at, 0, remaining, order);
    solved = b.block(diagonal_at, 0, order, b.columns);
    rest = b.block(others_at, 0, remaining, b.columns);
  }
};

}  // namespace

template <Scalar T>
Cost Substitute<T>::cost(View<const T> a, View<T> b, Triangle /*triangle*/) {
  const double order = real_of(std::min(a.rows, a.columns));
  return {flops_per_product<T> * (real_of(a.rows) - order / 2) * order * real_of(b.columns),
          bytes_of(a) + 2 * bytes_of(b), order};
}

template <Scalar T>
void Substitute<T>::cpu(Cpu& /*cpu*/, View<const T> a, View<T> b, Triangle triangle) {
  const Parts<T> parts(a, b, triangle);
  Blas<T>::trsm(triangle, parts.diagonal, parts.solved);
  if (parts.rest.rows == 0) return;
  Blas<T>::gemm(Operation::none, Operation::none, T{-1}, parts.others, parts.solved, T{1},
                parts.rest);
}

#if STARLING_CUDA
template <Scalar T>
void Substitute<T>::cuda(Cuda& cuda, View<const T> a, View<T> b, Triangle triangle) {
  const Parts<T> parts(a, b, triangle);
  Cublas<T>::trsm(cuda, triangle, parts.diagonal, parts.solved);
  if (parts.rest.rows == 0) return;
  Cublas<T>::gemm(cuda, Operation::none, Operation::none, T{-1}, parts.others, parts.solved, T{1},
                  parts.rest);
}
#endif

#define INSTANTIATE(T) template struct Substitute<T>;
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling::codelets
