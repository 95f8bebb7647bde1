// As `Gemm`, with a routine of the caller's on the CPU.
#pragma once

#include <starling/cpu_gemm.hpp>

#include "codelets/gemm.hpp"
#include "runtime/affinity.hpp"

namespace starling::codelets {

struct CallersRoutine {
  CpuGemm function;
  bool is_thread_safe = false;
  /// A routine that is called serially may have threads of its own, which inherit the CPUs of the
  /// thread that starts them. So it gets the caller's, and not a worker's single core.
  runtime::Affinity cpus = runtime::Affinity::of_this_thread();
};

template <Scalar T>
struct CallersGemm {
  using Scalars = typename Gemm<T>::Scalars;
  static constexpr Kernel kernel{"callers_gemm", precision_of<T>, Gemm<T>::kernel.prior};

  static Cost cost(View<const T> a, View<const T> b, View<T> c, Scalars scalars,
                   const CallersRoutine& routine);
  static void cpu(Cpu& cpu, View<const T> a, View<const T> b, View<T> c, Scalars scalars,
                  const CallersRoutine& routine);
  static void cuda(Cuda& cuda, View<const T> a, View<const T> b, View<T> c, Scalars scalars,
                   const CallersRoutine& routine);
};

template <Scalar T>
void multiply_add(Graph& graph, Hints hints, const Tile<T>& a, const Tile<T>& b, const Tile<T>& c,
                  typename Gemm<T>::Scalars scalars, const CallersRoutine& routine) {
  if (!routine.is_thread_safe) hints.core = 0;  // So that no other worker waits for its turn.
  graph.submit<CallersGemm<T>>(hints, read(a), read(b), scaled(c, scalars.beta), scalars, routine);
}

}  // namespace starling::codelets
