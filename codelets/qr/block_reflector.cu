// cuBLAS's triangular products are slow at these sizes, and its herk does not split a long sum. So
// V's top is copied with its ones and zeros, and all products are general ones.
#include "codelets/elementwise/copy.hpp"
#include "codelets/elementwise/scale_add.hpp"
#include "codelets/qr/block_reflector.hpp"
#include "codelets/qr/gram_leaf.cuh"
#include "codelets/support/cublas.hpp"

namespace starling::codelets {
namespace {

template <class D>
__global__ void copy_unit_lower(View<const D> from, View<D> to) {
  for_each_entry(to.rows, to.columns, [&](Index i, Index j) {
    to(i, j) = i > j ? from(i, j) : i == j ? D{1} : D{};
  });
}

/// V in two parts. The top takes the first entries of `room`.
template <Scalar T>
struct Reflectors {
  Reflectors(Cuda& cuda, View<const T> v, T* room)
      : top(view(room, v.columns, v.columns)),
        rest(v.block(v.columns, 0, v.rows - v.columns, v.columns)) {
    launch_strided<copy_unit_lower<Device<T>>>(cuda, top.rows * top.rows, on_device(v),
                                               on_device(top));
  }

  View<T> top;
  View<const T> rest;
};

/// Reduces A's columns leaf by leaf, as far as that is safe, and returns how many those are. Their
/// τ go to T's diagonal. The host waits only at the end: after an unsafe leaf, the kernels change
/// nothing.
template <Scalar T>
Index reduce_by_gram_matrices(Cuda& cuda, View<T> a, View<T> t) {
  using D = Device<T>;
  constexpr Operation none = Operation::none;
  constexpr Operation adjoint = Operation::adjoint;
  constexpr int n = leaf_width<D>;
  constexpr int shared = sizeof(RebuildingRoom<D>);
  if (shared > cuda.shared_bytes()) return 0;
  check(cudaFuncSetAttribute(rebuild_reflectors<D>, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             shared));

  const Index width = a.columns;
  const Index ld = round_up(a.rows, 16);
  constexpr Index in_factors = sizeof(LeafFactors<D>) / sizeof(T);
  T* next =
      cuda.workspace<T>(in_factors + n * (1 + n + 2 * width) + std::min<Index>(n, width) * ld);
  const auto take = [&](Index count) { return std::exchange(next, next + count); };
  auto* const factors = reinterpret_cast<LeafFactors<D>*>(take(in_factors));
  int* const done = reinterpret_cast<int*>(take(n));
  const View<T> all_gram = view(take(n * n), n, n);
  const View<T> all_w = view(take(n * width), n, width);
  const View<T> r = view(take(n * width), n, width);
  check(cudaMemsetAsync(done, 0, sizeof(int), cuda.stream()));

  const auto divide = [&](View<const T> b, const LeafSquare<D>* divisor, View<T> x,
                          LeafFactors<D>* for_t, Index needed) {
    const Index blocks =
        std::min<Index>(divide_up(b.rows, dividing_threads), 6 * cuda.multiprocessors());
    divide_rows<<<narrow(blocks + (for_t != nullptr)), dividing_threads, 0, cuda.stream()>>>(
        on_device(b), divisor, on_device(x), for_t, narrow(needed), done);
  };
  for (Index first = 0; first < width; first += n) {
    const Index size = std::min<Index>(n, width - first);
    const Index end = first + size;
    const Index height = a.rows - first;
    const View<T> v = a.block(first, first, height, size);
    const View<T> q = view(next, height, size, ld);
    const View<T> gram = all_gram.block(0, 0, size, size);
    Cublas<T>::gemm(cuda, adjoint, none, 1, v, v, 0, gram);
    factor_gram<D><<<1, block_threads, 0, cuda.stream()>>>(on_device(gram), factors);
    divide(v, &factors->first, q, nullptr, first);
    Cublas<T>::gemm(cuda, adjoint, none, 1, q, q, 0, gram);
    rebuild_reflectors<D><<<1, block_threads, shared, cuda.stream()>>>(
        on_device(gram), on_device(q), factors, on_device(v),
        on_device(r.block(0, first, size, size)), narrow(first), done);
    divide(q.block(size, 0, height - size, size), &factors->upper,
           v.block(size, 0, height - size, size), factors, end);

    const View<T> c = a.block(first, end, height, width - end);
    const View<T> w = all_w.block(0, 0, size, c.columns);
    if (c.columns > 0) Cublas<T>::gemm(cuda, adjoint, none, 1, v, c, 0, w);
    multiply_by_t<<<narrow(std::max<Index>(c.columns, 1)), narrow(size), 0, cuda.stream()>>>(
        factors, on_device(w), on_device(t.block(first, first, size, size)), narrow(end), done);
    if (c.columns > 0) Cublas<T>::subtract_product(cuda, none, v, w, c);
  }
  launch_strided<restore_triangles<D>>(cuda, n * width, View<const D>(on_device(r)), on_device(a),
                                       done);
  int count = 0;
  check(cudaMemcpyAsync(&count, done, sizeof count, cudaMemcpyDeviceToHost, cuda.stream()));
  check(cudaStreamSynchronize(cuda.stream()));
  return count;
}

template <Scalar T>
void reduce_by_cusolver(Cuda& cuda, View<T> a, View<T> t) {
  const Index width = a.columns;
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
  Copy<T>::cuda(cuda, view(tau, 1, width), diagonal_of(t));
}

}  // namespace

template <Scalar T>
void QrPanel<T>::cuda(Cuda& cuda, View<T> a, View<T> t, View<T> tau) {
  Scale<T>::cuda(cuda, t, T{0});
  const Index done = reduce_by_gram_matrices(cuda, a, t);
  if (const Index left = a.columns - done; left > 0)
    reduce_by_cusolver(cuda, a.block(done, done, a.rows - done, left),
                       t.block(done, done, left, left));
  if (tau.columns > 0) Copy<T>::cuda(cuda, diagonal_of(t), tau);
  JoinReflectors<T>::cuda(cuda, a, t);
}

template <Scalar T>
void JoinReflectors<T>::cuda(Cuda& cuda, View<const T> v, View<T> t) {
  const Index width = t.rows;
  T* const room = cuda.workspace<T>(2 * width * width);
  const Reflectors<T> parts(cuda, v, room);
  const View<T> gram = view(room + width * width, width, width);
  Cublas<T>::gemm(cuda, Operation::adjoint, Operation::none, 1, parts.top, parts.top, 0, gram);
  if (parts.rest.rows > 0)
    Cublas<T>::gemm(cuda, Operation::adjoint, Operation::none, 1, parts.rest, parts.rest, 1, gram);
  const View<T> u = parts.top;
  Cublas<T>::gemm(cuda, Operation::none, Operation::none, 1, gram, t, 0, u);
  Cublas<T>::trsm(cuda, {Triangle::upper, Operation::none, Diagonal::unit, Side::right}, 1, u, t);
}

template <Scalar T>
void ApplyReflectors<T>::cuda(Cuda& cuda, Side side, Operation operation, View<const T> v,
                              View<const T> t, View<T> c) {
  const bool is_left = side == Side::left;
  const Index width = v.columns;
  const Index others = is_left ? c.columns : c.rows;
  const Index step = round_up(width * std::max(width, others), 16);
  T* const room = cuda.workspace<T>(3 * step);
  const Reflectors<T> parts(cuda, v, room);
  const auto [c_top, c_rest] = top_and_rest(side, c, width);
  const View<T> w = view(room + step, c_top.rows, c_top.columns);
  const View<T> times_t = view(room + 2 * step, c_top.rows, c_top.columns);

  // Each is written for the left. On the right the factors change places, and V's operations too.
  const auto multiply = [&](T alpha, Operation op, View<const T> a, View<const T> b, T beta,
                            View<T> product) {
    if (a.rows == 0) return;
    is_left ? Cublas<T>::gemm(cuda, op, Operation::none, alpha, a, b, beta, product)
            : Cublas<T>::gemm(cuda, Operation::none, op, alpha, b, a, beta, product);
  };
  const Operation inward = is_left ? Operation::adjoint : Operation::none;
  const Operation outward = is_left ? Operation::none : Operation::adjoint;
  multiply(1, inward, parts.top, c_top, 0, w);
  multiply(1, inward, parts.rest, c_rest, 1, w);
  multiply(1, operation, t, w, 0, times_t);
  multiply(-1, outward, parts.top, times_t, 1, c_top);
  multiply(-1, outward, parts.rest, times_t, 1, c_rest);
}

STARLING_INSTANTIATE_CUDA(QrPanel)
STARLING_INSTANTIATE_CUDA(JoinReflectors)
STARLING_INSTANTIATE_CUDA(ApplyReflectors)

}  // namespace starling::codelets
