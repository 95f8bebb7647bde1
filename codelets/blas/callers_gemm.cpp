#include "codelets/blas/callers_gemm.hpp"

#include <pthread.h>

#include <mutex>
#include <optional>

#include "codelets/elementwise/scale_add.hpp"
#include "runtime/exit.hpp"

namespace starling::codelets {
namespace {

/// Held for a call of a routine that is not thread-safe.
class SerialCall : Immovable {
 public:
  explicit SerialCall(const runtime::Affinity& cpus) { cpus.apply_to_this_thread(); }
  ~SerialCall() { before_.apply_to_this_thread(); }

 private:
  // A forked child gets a new one, since the thread that holds its parent's is gone.
  static std::mutex& mutex() {
    static std::mutex* current = [] {
      pthread_atfork(nullptr, nullptr, [] { new (&mutex()) std::mutex; });
      return new std::mutex;
    }();
    return *current;
  }

  std::lock_guard<std::mutex> lock_{mutex()};
  runtime::Affinity before_ = runtime::Affinity::of_this_thread();
};

char fortran_operation(Operation operation) {
  if (operation == Operation::none) return 'N';
  return operation == Operation::transpose ? 'T' : 'C';
}

}  // namespace

template <Scalar T>
void CallersGemm<T>::cpu(Cpu& cpu, View<const T> a, View<const T> b, View<T> c, Scalars scalars,
                         const CallersRoutine& routine) {
  using Fortran = void(char*, char*, int*, int*, int*, T*, const T*, int*, const T*, int*, T*, T*,
                       int*, std::size_t, std::size_t);
  // A plain loop may multiply C by β even where that is 0.
  if (scalars.beta == T{0}) Scale<T>::cpu(cpu, c, T{0});
  char op_a = fortran_operation(scalars.op_a);
  char op_b = fortran_operation(scalars.op_b);
  int m = narrow(c.rows);
  int n = narrow(c.columns);
  int k = narrow(scalars.op_a == Operation::none ? a.columns : a.rows);
  int lda = narrow(a.ld);
  int ldb = narrow(b.ld);
  int ldc = narrow(c.ld);
  const runtime::InCallersRoutine in_routine;
  std::optional<SerialCall> serial;
  if (!routine.is_thread_safe) serial.emplace(routine.cpus);
  reinterpret_cast<Fortran*>(routine.function.routine)(&op_a, &op_b, &m, &n, &k, &scalars.alpha,
                                                       a.data, &lda, b.data, &ldb, &scalars.beta,
                                                       c.data, &ldc, 1, 1);
}

#if STARLING_CUDA
template <Scalar T>
void CallersGemm<T>::cuda(Cuda& cuda, View<const T> a, View<const T> b, View<T> c, Scalars scalars,
                          const CallersRoutine& /*routine*/) {
  Gemm<T>::cuda(cuda, a, b, c, scalars);
}
#endif

STARLING_INSTANTIATE(struct CallersGemm)

}  // namespace starling::codelets
