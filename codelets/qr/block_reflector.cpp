#include "codelets/qr/block_reflector.hpp"

#include "codelets/elementwise/copy.hpp"
#include "codelets/elementwise/scale_add.hpp"
#include "codelets/support/blas.hpp"

namespace starling::codelets {
namespace {

/// Of V's square top.
constexpr TriangularForm top_of_v(Operation operation, Side side = Side::left) {
  return {Triangle::lower, operation, Diagonal::unit, side};
}

}  // namespace

template <Scalar T>
void QrPanel<T>::cpu(Cpu& cpu, View<T> a, View<T> t, View<T> tau) {
  Scale<T>::cpu(cpu, t, T{0});
  Blas<T>::geqrt(a, t);
  if (tau.columns > 0) Copy<T>::cpu(cpu, diagonal_of(t), tau);
}

template <Scalar T>
void JoinReflectors<T>::cpu(Cpu& cpu, View<const T> v, View<T> t) {
  const Index width = t.rows;
  const View<T> u = view(cpu.workspace<T>(2 * width * width), width, width);
  const View<T> term = view(u.data + width * width, width, width);
  const View<const T> top = v.block(0, 0, width, width);
  Copy<T>::cpu(cpu, t, u);
  Blas<T>::trmm(top_of_v(Operation::none), 1, top, u);
  Blas<T>::trmm(top_of_v(Operation::adjoint), 1, top, u);
  if (v.rows > width) {
    Scale<T>::cpu(cpu, term, T{0});
    Blas<T>::herk(Triangle::upper, Operation::adjoint, 1, v.block(width, 0, v.rows - width, width),
                  1, term);
    Blas<T>::trmm({.triangle = Triangle::upper, .side = Side::right}, 1, t, term);
    Add<T>::cpu(cpu, T{1}, term, T{1}, u);
  }
  Blas<T>::trsm({Triangle::upper, Operation::none, Diagonal::unit, Side::right}, 1, u, t);
}

template <Scalar T>
void ApplyReflectors<T>::cpu(Cpu& cpu, Side side, Operation operation, View<const T> v,
                             View<const T> t, View<T> c) {
  constexpr Operation none = Operation::none;
  constexpr Operation adjoint = Operation::adjoint;
  const bool is_left = side == Side::left;
  const Index width = v.columns;
  const Index more = v.rows - width;
  const View<const T> top = v.block(0, 0, width, width);
  const View<const T> rest = v.block(width, 0, more, width);
  const auto [c_top, c_rest] = top_and_rest(side, c, width);
  const View<T> w = view(cpu.workspace<T>(c_top.rows * c_top.columns), c_top.rows, c_top.columns);

  Copy<T>::cpu(cpu, c_top, w);
  Blas<T>::trmm(top_of_v(is_left ? adjoint : none, side), 1, top, w);
  if (more > 0 && is_left) Blas<T>::gemm(adjoint, none, 1, rest, c_rest, 1, w);
  if (more > 0 && !is_left) Blas<T>::gemm(none, none, 1, c_rest, rest, 1, w);
  Blas<T>::trmm({Triangle::upper, operation, Diagonal::non_unit, side}, 1, t, w);
  if (more > 0 && is_left) Blas<T>::gemm(none, none, -1, rest, w, 1, c_rest);
  if (more > 0 && !is_left) Blas<T>::gemm(none, adjoint, -1, w, rest, 1, c_rest);
  Blas<T>::trmm(top_of_v(is_left ? none : adjoint, side), 1, top, w);
  Add<T>::cpu(cpu, T{-1}, w, T{1}, c_top);
}

STARLING_INSTANTIATE(struct QrPanel)
STARLING_INSTANTIATE(struct JoinReflectors)
STARLING_INSTANTIATE(struct ApplyReflectors)

}  // namespace starling::codelets
