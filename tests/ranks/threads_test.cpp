// No two threads are in MPI at once, as MPI_THREAD_SERIALIZED demands.
#include <mpi.h>

#include <atomic>
#include <numeric>
#include <thread>

#include "tests/ranks/ranks.hpp"
#include "tests/sparse.hpp"

namespace starling::tests {
namespace {

std::atomic<int> threads_in_mpi = 0;
std::atomic<int> overlaps = 0;
std::atomic<int> tests_seen = 0;
std::atomic<bool> is_watching = false;

/// Stays in "MPI" for a while, so that another thread's call would meet it.
template <class Call>
int watched(int microseconds, Call call) {
  if (!is_watching) return call();
  if (++threads_in_mpi > 1) ++overlaps;
  std::this_thread::sleep_for(std::chrono::microseconds(microseconds));
  const int status = call();
  --threads_in_mpi;
  return status;
}

template <class Body>
void expect_no_overlap(Body body) {
  tests_seen = 0;
  is_watching = true;
  body();
  is_watching = false;
  EXPECT_GT(tests_seen, 0);
  EXPECT_EQ(overlaps.exchange(0), 0);
}

TEST(MpiThreads, APreconditionerMayCallMpi) {
  // (I + 1·1ᵀ / n)·r, which needs all ranks.
  const auto collective = [](const double* r, double* z, Index n, void* /*context*/) {
    const double own = std::accumulate(r, r + n, 0.0);
    double sum = 0;
    watched(500, [&] { return MPI_Allreduce(&own, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD); });
    for (Index i = 0; i < n; ++i) z[i] = r[i] + sum / 64;
  };
  // This lets the other ranks run ahead.
  const auto local = [](const double* r, double* z, Index n, void* /*context*/) {
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    watched(rank == 0 ? 3000 : 0, [] { return MPI_Barrier(MPI_COMM_SELF); });
    std::copy_n(r, n, z);
  };
  const Sparse<double> whole = mesh<double>(8);
  const SparseData<double> data{
      64, 64, {whole.starts.begin(), whole.starts.end()}, whole.columns, whole.values};
  const auto a = DistributedCsr<double>::scatter(world(), data, 0, {.tile = 8});
  Random random(1);
  Dense<double> b(64, 1, random);
  const View<const double> own_b = b.view().block(a.first_row(), 0, a.local().rows, 1);
  for (const HostPreconditioner<double> routine : {+collective, +local}) {
    for (const bool by_cg : {true, false}) {
      std::vector<double> own_x(own_b.rows);
      const KrylovOptions options{.precondition = routine};
      expect_no_overlap([&] {
        EXPECT_EQ(
            (by_cg ? cg(a, own_b, own_x, options) : bicgstab(a, own_b, own_x, options)).status,
            Status::success);
      });
      Dense<double> x(64, 1);
      x.values = world().all_gather(own_x);
      EXPECT_LT(relative_residual(whole.view(), x, b), 1e-8);
    }
  }
}

}  // namespace

// MPI's profiling interface lets a program stand in for its functions.
extern "C" int MPI_Test(MPI_Request* request, int* flag, MPI_Status* status) {
  ++tests_seen;
  return watched(20, [&] { return PMPI_Test(request, flag, status); });
}

}  // namespace starling::tests
