#include <mpi.h>

#include <numeric>

#include "tests/ranks/ranks.hpp"

namespace starling::tests {
namespace {

using testing::ElementsAreArray;

bool is_last() { return world().rank() + 1 == world().size(); }

bool multiplies(const Cluster& cluster) {
  const Distribution square(cluster, 90, 90, {.block_rows = 8, .block_columns = 8});
  const DistributedMatrix<double> a(square);
  const DistributedMatrix<double> c(square);
  a.fill([](Index, Index) { return 2.0; });
  gemm(1.0, a, a, 0.0, c);
  const View<double> local = c.local();
  return std::count(local.data, local.data + local.rows * local.columns, 360.0) ==
         local.rows * local.columns;
}

TEST(Cluster, PassesValuesAround) {
  const Cluster& cluster = world();
  const int root = cluster.size() - 1;
  std::vector<int> all(cluster.size() * root / 2);  // Rank r has r of them.
  std::iota(all.begin(), all.end(), 0);
  const std::vector<int> mine =
      cluster.scatter(is_last() ? all : std::vector{7}, cluster.rank(), root);
  EXPECT_THAT(mine, ElementsAreArray(all.data() + cluster.rank() * (cluster.rank() - 1) / 2,
                                     cluster.rank()));
  EXPECT_EQ(cluster.all_gather(mine), all);
  EXPECT_EQ(cluster.gather(mine), cluster.rank() == 0 ? all : std::vector<int>{});
  EXPECT_EQ(cluster.broadcast(std::vector{cluster.rank()}, root), std::vector{root});
  expect_refusal("root", [&] { return cluster.broadcast(mine, cluster.size()); });
  expect_refusal("ask for", [&] { return cluster.scatter(std::vector{1}, 2); });
}

TEST(Cluster, AnExceptionOnOneRankReachesAll) {
  const DistributedMatrix<float> a({world(), 40, 40, {.block_rows = 5, .block_columns = 5}});
  expect_failure("no such entry", [&] {
    a.fill([](Index i, Index j) {
      return i == 39 && j == 39 ? throw std::out_of_range("no such entry") : 1.0F;
    });
  });
  // The others are inside a call by then.
  expect_failure("on my own", [&] {
    world().together([&] {
      if (is_last()) throw std::runtime_error("on my own");
      multiplies(world());
    });
  });
  // They may pass it on in other words, or go on as if nothing had happened.
  for (const bool swallows : {false, true}) {
    expect_failure("again", [&] {
      world().together([&] {
        if (is_last()) throw std::runtime_error("again");
        try {
          multiplies(world());
        } catch (const Error& error) {
          if (!swallows)
            throw std::runtime_error(std::string("while multiplying: ") + error.what());
        }
      });
    });
  }
  EXPECT_TRUE(multiplies(world()));
}

TEST(Cluster, AnExceptionGetsPastTheClusterWhileOthersAreElsewhere) {
  if (world().size() != 2) GTEST_SKIP() << "it takes seconds, so it runs once";
  const bool throws = is_last();
  shared_cluster.reset();
  try {
    const Cluster cluster;
    if (throws) throw std::runtime_error("mine");
    MPI_Barrier(MPI_COMM_WORLD);
    expect_failure("by an exception", [&] { multiplies(cluster); });
    MPI_Barrier(MPI_COMM_WORLD);
  } catch (const std::runtime_error&) {
    for (int barrier = 0; barrier < 2; ++barrier) MPI_Barrier(MPI_COMM_WORLD);
  }
}

TEST(Cluster, RanksThatDisagreeAreTold) {
  if (world().size() == 1) GTEST_SKIP() << "one rank";
  expect_refusal("disagree", [] { DistributedMatrix<double>({world(), 9, is_last() ? 8 : 9}); });
  const Distribution square(world(), 9, 9);
  const DistributedMatrix<double> a(square);
  const DistributedMatrix<double> c(square);
  expect_refusal("disagree", [&] { gemm(is_last() ? 0.0 : 1.0, a, a, 0.0, c); });
  expect_refusal("disagree", [&] { is_last() ? copy(a, c) : copy(c, a); });
  EXPECT_TRUE(multiplies(world()));
}

TEST(Cluster, ARankThatLeavesEndsTheOthersCalls) {
  if (is_last()) return shared_cluster.reset();
  for (int call = 0; call < 2; ++call) expect_failure("has left", [] { multiplies(world()); });
  shared_cluster.reset();
}

TEST(Cluster, RunsOnTheCallersCommunicator) {
  const int rank = world().rank();
  expect_refusal("still alive", [] { Cluster(); });
  shared_cluster.reset();
  expect_refusal("null", [] { Cluster{MPI_Comm_c2f(MPI_COMM_NULL)}; });
  MPI_Comm some = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank % 2, -rank, &some);
  int rank_in_some = 0;
  MPI_Comm_rank(some, &rank_in_some);
  const Cluster cluster(MPI_Comm_c2f(some));
  MPI_Comm_free(&some);
  EXPECT_EQ(cluster.rank(), rank_in_some);
  EXPECT_TRUE(multiplies(cluster));
}

TEST(Cluster, ABadVariableOnOneRankIsRefusedOnAll) {
  if (is_last()) setenv("STARPU_MPI_PRIORITIES", "yes", 1);
  shared_cluster.reset();
  expect_refusal("STARPU_MPI_PRIORITIES", [] { Cluster(); });
  unsetenv("STARPU_MPI_PRIORITIES");
  EXPECT_TRUE(multiplies(world()));
}

TEST(Cluster, LeavesTheCallersMessagesAlone) {
  const int next = (world().rank() + 1) % world().size();
  constexpr int tag_of_starpu = 42;
  int sent = 5;
  int received = 0;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Isend(&sent, 1, MPI_INT, next, tag_of_starpu, MPI_COMM_WORLD, &request);
  EXPECT_TRUE(multiplies(world()));
  MPI_Recv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  EXPECT_EQ(received, sent);
}

TEST(Cluster, RanksShareOutTheCores) {
  if (std::getenv("STARPU_NCPU") != nullptr) GTEST_SKIP() << "the workers are given";
  const std::vector<int> cores = world().all_gather(std::vector{system_info().allowed_cores});
  EXPECT_LE(std::accumulate(cores.begin(), cores.end(), 0),
            std::max(system_info().cores, world().size()));
}

}  // namespace
}  // namespace starling::tests
