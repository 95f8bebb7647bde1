#include "codelets/krylov/callers_routine.hpp"

#include "codelets/support/joined.hpp"
#include "runtime/exit.hpp"

#if STARLING_CUDA
#include "runtime/cuda/cuda_worker.hpp"
#endif

namespace starling::codelets {
namespace {

/// Calls `apply(r, z)` on whole vectors. `room(count)` gives memory for those whose blocks lie
/// apart.
template <Scalar T, class Worker, class Room, class CopyBlock, class Apply>
void with_whole_vectors(Worker& worker, Views<const T> r, Views<T> z, Room room,
                        CopyBlock copy_block, Apply apply) {
  if (adjoin(r) && adjoin(z)) return apply(r.front().data, z.front().data);
  T* result = room(2 * total_rows(r));
  apply(joined(worker, r, result + total_rows(r), copy_block), result);
  for (const View<T>& block : z) {
    copy_block(worker, view(result, block.rows, 1), block);
    result += block.rows;
  }
}

}  // namespace

template <Scalar T>
Cost CallersVectorRoutine<T>::cost(Views<const T> r, Views<T> /*z*/,
                                   View<const KrylovState> /*state*/, Gate /*gate*/,
                                   CallersRoutines<T> /*routines*/) {
  return {0, 2 * real_of(total_rows(r)) * sizeof(T)};
}

template <Scalar T>
void CallersVectorRoutine<T>::cpu(Cpu& cpu, Views<const T> r, Views<T> z,
                                  View<const KrylovState> state, Gate gate,
                                  CallersRoutines<T> routines) {
  if (!state.data->allows(gate)) return;
  with_whole_vectors<T>(
      cpu, r, z, [&](Index count) { return cpu.workspace<T>(count); }, Copy<T>::cpu,
      [&](const T* in, T* out) {
        const runtime::InCallersRoutine in_routine;
        routines.on_host(in, out, total_rows(r), routines.context);
      });
}

#if STARLING_CUDA
template <Scalar T>
void CallersVectorRoutine<T>::cuda(Cuda& cuda, Views<const T> r, Views<T> z,
                                   View<const KrylovState> state, Gate gate,
                                   CallersRoutines<T> routines) {
  const Index n = total_rows(r);
  const auto move = [&](void* target, const void* source, std::size_t bytes) {
    runtime::check(cudaMemcpyAsync(target, source, bytes, cudaMemcpyDefault, cuda.stream()));
    runtime::check(cudaStreamSynchronize(cuda.stream()));
  };
  const auto apply = [&](const T* in, T* out) {
    if (routines.on_gpu != nullptr) {
      const runtime::InCallersRoutine in_routine;
      routines.on_gpu(in, out, n, cuda.stream(), routines.context);
      return runtime::check(cudaGetLastError());
    }
    KrylovState seen{};
    move(&seen, state.data, sizeof(KrylovScalars));
    if (!seen.allows(gate)) return;
    T* const host = cuda.host().workspace<T>(2 * n);
    move(host, in, n * sizeof(T));
    {
      const runtime::InCallersRoutine in_routine;
      routines.on_host(host, host + n, n, routines.context);
    }
    move(out, host + n, n * sizeof(T));
  };
  with_whole_vectors<T>(
      cuda, r, z, [&](Index count) { return cuda.workspace<T>(count); }, Copy<T>::cuda, apply);
}
#endif

STARLING_INSTANTIATE(struct CallersVectorRoutine)

}  // namespace starling::codelets
