#include "codelets/lu/substitute.hpp"

#include <algorithm>

#include "codelets/support/cublas.hpp"

namespace starling::codelets {
namespace {

/// `Library` is `Blas` or `Cublas`, and `worker` what its routines take first.
template <class Library, Scalar T, class... Worker>
void substitute_with(View<const T> a, View<T> b, TriangularForm form, Worker&... worker) {
  const Index order = std::min(a.rows, a.columns);
  const Index remaining = a.rows - order;
  const Index diagonal_at = form.triangle == Triangle::upper ? remaining : 0;
  const Index others_at = form.triangle == Triangle::upper ? 0 : order;
  const View<const T> others = a.block(others_at, 0, remaining, order);
  const View<T> solved = b.block(diagonal_at, 0, order, b.columns);
  const View<T> rest = b.block(others_at, 0, remaining, b.columns);
  const bool is_turned = form.operation != Operation::none;
  if (remaining > 0 && is_turned)
    Library::subtract_product(worker..., form.operation, others, rest, solved);
  Library::trsm(worker..., form, T{1}, a.block(diagonal_at, 0, order, order), solved);
  if (remaining > 0 && !is_turned)
    Library::subtract_product(worker..., form.operation, others, solved, rest);
}

}  // namespace

template <Scalar T>
Cost Substitute<T>::cost(View<const T> a, View<T> b, TriangularForm /*form*/) {
  const double order = real_of(std::min(a.rows, a.columns));
  // A GPU goes through one vector's steps six times as fast.
  return {flops_per_product<T> * (real_of(a.rows) - order / 2) * order * real_of(b.columns),
          bytes_of(a) + 2 * bytes_of(b), b.columns == 1 ? order / 6 : order};
}

template <Scalar T>
void Substitute<T>::cpu(Cpu& /*cpu*/, View<const T> a, View<T> b, TriangularForm form) {
  substitute_with<Blas<T>>(a, b, form);
}

#if STARLING_CUDA
template <Scalar T>
void Substitute<T>::cuda(Cuda& cuda, View<const T> a, View<T> b, TriangularForm form) {
  if constexpr (!is_complex<T>) {
    if (b.columns == 1 && form.operation == Operation::none)
      return substitute_one_vector<T>(cuda, a, b, form);
  }
  substitute_with<Cublas<T>>(a, b, form, cuda);
}

template <Scalar T>
void EmulatedSubstitute<T>::cuda(Cuda& cuda, View<const T> a, View<T> b, TriangularForm form) {
  struct Emulating : Cublas<T> {
    static void subtract_product(Cuda& worker, Operation operation, View<const T> left,
                                 View<const T> right, View<T> c) {
      emulate<T>(worker, {operation, Operation::none, -1, left, {right}, 1, {c}});
    }
  };
  substitute_with<Emulating>(a, b, form, cuda);
}
#endif

template <Scalar T>
Variants substitute_variants(Use<const T> a, Use<T> b, TriangularForm form, Arithmetic arithmetic) {
  return variants_by_arithmetic<Substitute<T>, EmulatedSubstitute<T>>(
      arithmetic, may_gain_from_emulation(a.rows - a.columns, b.columns, a.columns), a, b, form);
}

STARLING_INSTANTIATE(struct Substitute)
STARLING_INSTANTIATE(struct EmulatedSubstitute)
STARLING_INSTANTIATE_FUNCTION(substitute_variants)

}  // namespace starling::codelets
