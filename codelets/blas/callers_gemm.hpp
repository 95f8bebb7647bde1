// As `Gemm`, with a routine of the caller's on the CPU.
#pragma once

#include <starling/cpu_gemm.hpp>

#include "codelets/blas/gemm.hpp"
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
                   const CallersRoutine& /*routine*/) {
    return Gemm<T>::cost(a, b, c, scalars);
  }
  static void cpu(Cpu& cpu, View<const T> a, View<const T> b, View<T> c, Scalars scalars,
                  const CallersRoutine& routine);
  static void cuda(Cuda& cuda, View<const T> a, View<const T> b, View<T> c, Scalars scalars,
                   const CallersRoutine& routine);
};

}  // namespace starling::codelets
