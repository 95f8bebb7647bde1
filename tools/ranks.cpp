#include "tools/ranks.hpp"

#include <algorithm>
#include <cstdlib>

#include <starling/spmm.hpp>

#include "tools/scalars.hpp"

namespace starling::tools {
namespace {

/// All that the other ranks need to make the same calls as rank 0.
struct Job {
  enum class Kind { done, gemm, spmm, solve };

  Kind kind = Kind::done;
  bool single = false;
  bool complex = false;
  Index rows = 0;
  Index columns = 0;
  Index depth = 0;
  Index tile = 0;
};

template <Scalar T>
Job announce(Job job) {
  job.single = std::same_as<Real<T>, float>;
  job.complex = is_complex<T>;
  return cluster()->broadcast(std::vector{job}).front();
}

void add_up(const Report& report, Cost& cost) {
  Cost mine;
  mine.add(report);
  cost.seconds += mine.seconds;
  for (const Cost& each : cluster()->gather(std::vector{mine})) cost.add_beside(each);
}

/// Small matrices get smaller blocks, so that every rank has some.
template <Scalar T>
DistributedMatrix<T> spread_matrix(const Job& job, Index rows, Index columns) {
  const Index fair = std::max({job.rows, job.columns, job.depth}) / (2 * Index{rank_count()});
  const Index block =
      job.tile > 0 ? std::min<Index>(job.tile, 2048) : std::clamp<Index>(fair, 16, 256);
  return DistributedMatrix<T>(
      {*cluster(), rows, columns, {.block_rows = block, .block_columns = block}});
}

// In each of the jobs, the matrices count on rank 0 alone.

template <Scalar T>
void gemm_job(const Job& job, View<const T> a, View<const T> b, View<T> c, Cost& cost) {
  const auto left = spread_matrix<T>(job, job.rows, job.depth);
  const auto right = spread_matrix<T>(job, job.depth, job.columns);
  const auto product = spread_matrix<T>(job, job.rows, job.columns);
  left.scatter(a);
  right.scatter(b);
  add_up(gemm(T{1}, left, right, T{0}, product), cost);
  product.gather(c);
}

// Each rank gets all of B, and a run of A's rows, and needs nothing more from the others.
template <Scalar T>
void spmm_job(const Job& job, const SparseData<T>& a, const std::vector<T>& b, View<T> c,
              Cost& cost) {
  const Cluster& ranks = *cluster();
  const SparseData<T> part = detail::scatter_rows(ranks, a, 0);
  const std::vector<T> x = ranks.broadcast(b);
  std::vector<T> y(part.rows * job.columns);
  add_up(spmm(T{1}, part.view(), view(x, job.depth, job.columns), T{0},
              view(y, part.rows, job.columns), {.tile = job.tile}),
         cost);

  const std::vector<T> all = ranks.gather(y);
  const T* next = all.data();
  Index top = 0;
  for (const Index rows : ranks.gather(std::vector{part.rows})) {
    for (Index j = 0; j < job.columns && rows > 0; ++j, next += rows)
      std::copy_n(next, rows, &c(top, j));
    top += rows;
  }
}

}  // namespace

std::optional<Cluster>& cluster() {
  static std::optional<Cluster> ranks;
  return ranks;
}

void join_ranks(std::span<char*> arguments) {
  std::vector<char> line;
  for (const std::string_view argument : arguments) {
    if (argument == "--version" || argument == "--help") return;
    line.insert(line.end(), argument.begin(), argument.end());
    line.push_back('\0');
  }
  if (Cluster::launched_ranks() < 2 || std::getenv("STARLING_ALONE") != nullptr) return;
  const bool differs = cluster().emplace().broadcast(line) != line;
  cluster()->together([&] {
    if (!differs) return;
    throw ArgumentError(
        "its arguments differ from rank 0's; for a job on each rank, set STARLING_ALONE=1");
  });
}

void serve() {
  Cost unused;
  for (Job job; (job = cluster()->broadcast(std::vector<Job>{}).front()).kind != Job::Kind::done;) {
    with_scalar_type(job.single, job.complex, [&]<class T>(T /*type*/) {
      if (job.kind == Job::Kind::gemm) {
        gemm_job<T>(job, {}, {}, {}, unused);
      } else if (job.kind == Job::Kind::spmm) {
        spmm_job<T>(job, {}, {}, {}, unused);
      } else {
        add_up(solve(*cluster(), View<T>{}, View<T>{}, View<T>{}).report, unused);
      }
      return 0;
    });
  }
}

void dismiss() {
  if (cluster()) announce<double>({});
}

template <Scalar T>
void multiply_on_ranks(const AnyMatrix<T>& a, const DenseData<T>& b, DenseData<T>& c, Index tile,
                       Cost& cost) {
  const auto* const sparse = std::get_if<SparseData<T>>(&a);
  const Job job = announce<T>({.kind = sparse != nullptr ? Job::Kind::spmm : Job::Kind::gemm,
                               .rows = c.rows,
                               .columns = c.columns,
                               .depth = b.rows,
                               .tile = tile});
  if (sparse != nullptr) return spmm_job(job, *sparse, b.values, c.view(), cost);
  gemm_job<T>(job, std::get<DenseData<T>>(a).view(), b.view(), c.view(), cost);
}

template <Scalar T>
SolveResult solve_on_ranks(const AnyMatrix<T>& a, DenseData<T>& x, const SolveOptions& options,
                           Cost& cost) {
  announce<T>({.kind = Job::Kind::solve});
  SolveResult result = std::visit(
      [&](const auto& stored) {
        return solve(*cluster(), stored.view(), x.view(), x.view(), options);
      },
      a);
  add_up(result.report, cost);
  return result;
}

#define INSTANTIATE(T)                                          \
  template decltype(multiply_on_ranks<T>) multiply_on_ranks<T>; \
  template decltype(solve_on_ranks<T>) solve_on_ranks<T>;
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling::tools
