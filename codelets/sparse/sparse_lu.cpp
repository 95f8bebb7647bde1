#include "codelets/sparse/sparse_lu.hpp"

#include <cmumps_c.h>
#include <dmumps_c.h>
#include <pthread.h>
#include <smumps_c.h>
#include <zmumps_c.h>

#include <cstdint>
#include <cstdio>
#include <mutex>
#include <string>
// It needs the standard headers above.
#include <scotch.h>

#include "codelets/support/blas.hpp"

namespace starling::codelets {
namespace {

// MUMPS keeps the state of a running job in global variables.
constinit std::mutex mumps_mutex;

[[gnu::constructor]] void keep_forks_between_mumps_jobs() {
  const auto unlock = [] { mumps_mutex.unlock(); };
  pthread_atfork([] { mumps_mutex.lock(); }, unlock, unlock);
}

enum class MumpsJob { end = -2, begin = -1, analyse = 1, factor = 2, solve = 3 };

template <Scalar T>
void conjugate_in_place(View<T> b) {
  if constexpr (is_complex<T>) {
    for (Index j = 0; j < b.columns; ++j) {
      for (Index i = 0; i < b.rows; ++i) b(i, j) = std::conj(b(i, j));
    }
  }
}

}  // namespace

/// The controls and the results are numbered as in MUMPS's manual.
template <Scalar T>
struct SparseLu<T>::Instance : Immovable {
  using State = decltype(by_precision<T>(SMUMPS_STRUC_C{}, DMUMPS_STRUC_C{}, CMUMPS_STRUC_C{},
                                         ZMUMPS_STRUC_C{}));
  using Entry = std::remove_pointer_t<decltype(State::a)>;

  Instance() {
    state.par = 1;  // This process works, and not only directs.
    run(MumpsJob::begin);
    check();
    icntl(1) = icntl(2) = icntl(3) = icntl(4) = 0;  // It prints nothing.
  }
  ~Instance() { run(MumpsJob::end); }

  MUMPS_INT& icntl(int number) { return state.icntl[number - 1]; }
  [[nodiscard]] Index infog(int number) const { return state.infog[number - 1]; }

  void run(MumpsJob job) {
    const std::lock_guard lock(mumps_mutex);
    if (job == MumpsJob::analyse) SCOTCH_randomReset();  // A matrix always gets one ordering.
    state.job = static_cast<int>(job);
    by_precision<T>(smumps_c, dmumps_c, cmumps_c, zmumps_c)(&state);
  }

  void check() const {
    const Index code = infog(1);
    if (code >= 0) return;
    if (code == -5 || code == -7 || code == -13)
      throw LacksMemory("there is not enough memory for sparse LU");
    throw Error("sparse LU failed with MUMPS's error " + std::to_string(code) + ", detail " +
                std::to_string(infog(2)));
  }

  State state{};
};

template <Scalar T>
SparseLu<T>::SparseLu(Triplets<T>& a, Ordering ordering) : instance_(std::make_unique<Instance>()) {
  Instance& mumps = *instance_;
  mumps.state.n = narrow(a.n);
  mumps.state.nnz = std::ssize(a.values);
  mumps.state.irn = a.rows.data();
  mumps.state.jcn = a.columns.data();
  mumps.state.a = reinterpret_cast<typename Instance::Entry*>(a.values.data());
  // The one kind of minimum degree that sets dense rows aside. The others take quadratic time.
  constexpr int qamd = 6;
  constexpr int scotch = 3;
  mumps.icntl(7) = ordering == Ordering::minimum_degree ? qamd : scotch;
  mumps.icntl(8) = 0;  // The caller scales the matrix.
  mumps.run(MumpsJob::analyse);
  if (mumps.infog(1) == -6) return;
  mumps.check();

  const Index entries = mumps.infog(20);  // In millions if it is negative.
  size_ = {mumps.state.rinfog[0] * flops_per_product<T> / 2,
           entries < 0 ? -1e6 * real_of(entries) : real_of(entries),
           1e6 * real_of(mumps.infog(17) + 1)};
}

template <Scalar T>
SparseLu<T>::~SparseLu() = default;

template <Scalar T>
bool SparseLu<T>::factor(double threshold, double room) {
  Instance& mumps = *instance_;
  mumps.state.cntl[0] = static_cast<Real<T>>(threshold);
  for (;;) {
    mumps.run(MumpsJob::factor);
    const Index code = mumps.infog(1);
    if (code == -10) return false;
    if (code != -8 && code != -9) break;
    // Pivots that had to wait have outgrown the margin, which is in percent.
    MUMPS_INT& margin = mumps.icntl(14);
    margin = 2 * margin + 100;
    if (size_.bytes * margin / 100 > room) {
      throw LacksMemory("there is not enough memory for the fill that sparse LU's pivoting makes");
    }
  }
  mumps.check();
  size_.flops = mumps.state.rinfog[2] * flops_per_product<T> / 2;
  return true;
}

template <Scalar T>
void SparseLu<T>::solve(Operation operation, View<T> b) {
  Instance& mumps = *instance_;
  const bool is_adjoint = operation == Operation::adjoint;
  mumps.icntl(9) = is_adjoint ? 0 : 1;  // 0 solves with the transpose.
  mumps.state.rhs = reinterpret_cast<typename Instance::Entry*>(b.data);
  mumps.state.nrhs = narrow(b.columns);
  mumps.state.lrhs = narrow(b.ld);
  if (is_adjoint) conjugate_in_place(b);
  mumps.run(MumpsJob::solve);
  mumps.check();
  if (is_adjoint) conjugate_in_place(b);
}

STARLING_INSTANTIATE(class SparseLu)

}  // namespace starling::codelets
