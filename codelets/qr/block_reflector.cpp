// Each body is a few calls of other codelets' bodies, so one text serves the cores and the GPU.
#include "codelets/qr/block_reflector.hpp"

#include "codelets/blas/gemm.hpp"
#include "codelets/blas/herk.hpp"
#include "codelets/blas/trmm.hpp"
#include "codelets/blas/trsm.hpp"
#include "codelets/elementwise/copy.hpp"
#include "codelets/elementwise/scale_add.hpp"
#include "codelets/support/cublas.hpp"

namespace starling::codelets {
namespace {

template <class Codelet, class Worker, class... Arguments>
void run_body(Worker& worker, Arguments... arguments) {
  if constexpr (std::same_as<Worker, Cpu>) {
    Codelet::cpu(worker, arguments...);
  } else {
    Codelet::cuda(worker, arguments...);
  }
}

/// Of V's square top.
constexpr TriangularForm top_of_v(Operation operation, Side side = Side::left) {
  return {Triangle::lower, operation, Diagonal::unit, side};
}

// T = D·(I + U)⁻¹, where D has the τ, and U is the part of Vᴴ·V·D above the diagonal. Unlike T's
// inverse, that exists where a τ is 0.
template <Scalar T, class Worker>
void join_reflectors(Worker& worker, View<const T> v, View<T> t) {
  const Index width = t.rows;
  const View<T> u = view(worker.template workspace<T>(2 * width * width), width, width);
  const View<T> term = view(u.data + width * width, width, width);
  const View<const T> top = v.block(0, 0, width, width);
  run_body<Copy<T>>(worker, t, u);
  run_body<Trmm<T>>(worker, top_of_v(Operation::none), T{1}, top, u);
  run_body<Trmm<T>>(worker, top_of_v(Operation::adjoint), T{1}, top, u);
  if (v.rows > width) {
    run_body<Scale<T>>(worker, term, T{0});
    run_body<Herk<T>>(worker, v.block(width, 0, v.rows - width, width), term,
                      typename Herk<T>::Scalars{Triangle::upper, Operation::adjoint});
    run_body<Trmm<T>>(worker, TriangularForm{.triangle = Triangle::upper, .side = Side::right},
                      T{1}, t, term);
    run_body<Add<T>>(worker, T{1}, term, T{1}, u);
  }
  run_body<Trsm<T>>(worker,
                    TriangularForm{Triangle::upper, Operation::none, Diagonal::unit, Side::right},
                    T{1}, u, t);
}

// On the left, W = op(T)·Vᴴ·C and C −= V·W. On the right, W = C·V·op(T) and C −= W·Vᴴ. V's top
// and its rest take a call each.
template <Scalar T, class Worker>
void apply_reflectors(Worker& worker, Side side, Operation operation, View<const T> v,
                      View<const T> t, View<T> c) {
  using Scalars = typename Gemm<T>::Scalars;
  constexpr Operation none = Operation::none;
  constexpr Operation adjoint = Operation::adjoint;
  const bool is_left = side == Side::left;
  const Index width = v.columns;
  const Index more = v.rows - width;
  const View<const T> top = v.block(0, 0, width, width);
  const View<const T> rest = v.block(width, 0, more, width);
  const View<T> c_top = is_left ? c.block(0, 0, width, c.columns) : c.block(0, 0, c.rows, width);
  const View<T> c_rest =
      is_left ? c.block(width, 0, more, c.columns) : c.block(0, width, c.rows, more);
  const View<T> w =
      view(worker.template workspace<T>(c_top.rows * c_top.columns), c_top.rows, c_top.columns);

  run_body<Copy<T>>(worker, c_top, w);
  run_body<Trmm<T>>(worker, top_of_v(is_left ? adjoint : none, side), T{1}, top, w);
  if (more > 0 && is_left) run_body<Gemm<T>>(worker, rest, c_rest, w, Scalars{adjoint, none});
  if (more > 0 && !is_left) run_body<Gemm<T>>(worker, c_rest, rest, w, Scalars{none, none});
  run_body<Trmm<T>>(worker, TriangularForm{Triangle::upper, operation, Diagonal::non_unit, side},
                    T{1}, t, w);
  if (more > 0 && is_left) run_body<Gemm<T>>(worker, rest, w, c_rest, Scalars{none, none, -1});
  if (more > 0 && !is_left) run_body<Gemm<T>>(worker, w, rest, c_rest, Scalars{none, adjoint, -1});
  run_body<Trmm<T>>(worker, top_of_v(is_left ? none : adjoint, side), T{1}, top, w);
  run_body<Add<T>>(worker, T{-1}, w, T{1}, c_top);
}

}  // namespace

template <Scalar T>
void QrPanel<T>::cpu(Cpu& /*cpu*/, View<T> a, View<T> t) {
  Blas<T>::geqrt(a, t);
}

template <Scalar T>
void JoinReflectors<T>::cpu(Cpu& cpu, View<const T> v, View<T> t) {
  join_reflectors(cpu, v, t);
}

template <Scalar T>
void ApplyReflectors<T>::cpu(Cpu& cpu, Side side, Operation operation, View<const T> v,
                             View<const T> t, View<T> c) {
  apply_reflectors(cpu, side, operation, v, t, c);
}

#if STARLING_CUDA
template <Scalar T>
void QrPanel<T>::cuda(Cuda& cuda, View<T> a, View<T> t) {
  const Index width = t.rows;
  T* const tau = cuda.outer_workspace<T>(width + 1);
  int* const info = reinterpret_cast<int*>(tau + width);  // It only ever names a bad argument.
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
  check(cusolverDnXgeqrf_bufferSize(cuda.solver(), cuda.solver_parameters(), a.rows, width,
                                    cuda_type<T>, a.data, a.ld, cuda_type<T>, tau, cuda_type<T>,
                                    &device_bytes, &host_bytes));
  check(cusolverDnXgeqrf(cuda.solver(), cuda.solver_parameters(), a.rows, width, cuda_type<T>,
                         a.data, a.ld, cuda_type<T>, tau, cuda_type<T>,
                         cuda.workspace<std::byte>(device_bytes), device_bytes,
                         cuda.host().workspace<std::byte>(host_bytes), host_bytes, info));
  Scale<T>::cuda(cuda, t, T{0});
  Copy<T>::cuda(cuda, view(tau, 1, width), view(t.data, 1, width, t.ld + 1));
  join_reflectors<T>(cuda, a, t);
}

template <Scalar T>
void JoinReflectors<T>::cuda(Cuda& cuda, View<const T> v, View<T> t) {
  join_reflectors(cuda, v, t);
}

template <Scalar T>
void ApplyReflectors<T>::cuda(Cuda& cuda, Side side, Operation operation, View<const T> v,
                              View<const T> t, View<T> c) {
  apply_reflectors(cuda, side, operation, v, t, c);
}
#endif

STARLING_INSTANTIATE(struct QrPanel)
STARLING_INSTANTIATE(struct JoinReflectors)
STARLING_INSTANTIATE(struct ApplyReflectors)

}  // namespace starling::codelets
