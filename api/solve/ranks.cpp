#include "api/solve/ranks.hpp"

#include <algorithm>

#include "api/solve/methods.hpp"

namespace starling::api {

template <Scalar T>
SolveResult Ranks<T>::serve() {
  using Kind = typename Job::Kind;
  for (Job job; (job = announce({})).kind != Kind::done;) {
    if (job.kind == Kind::factor) {
      factor(job, {});
    } else if (job.kind == Kind::solve) {
      std::vector<T> b(job.rows * job.columns);
      solve(job, view(b, job.rows, job.columns));
    } else if (job.kind == Kind::spread) {
      spread(job, {});
    } else {
      static_cast<void>(iterate(job, {}, {}, job.krylov));
    }
  }
  return share({});
}

template <Scalar T>
void Ranks<T>::dismiss(const SolveResult& result) {
  announce({});
  static_cast<void>(share(result));
}

template <Scalar T>
SolveResult Ranks<T>::share(SolveResult result) const {
  const auto values = [&](auto&... members) {
    ((members = cluster_.broadcast(std::vector{members}).front()), ...);
  };
  values(result.status, result.method, result.preconditioner, result.iterations,
         result.relative_residual, result.absolute_residual, result.scaled_residual,
         result.backward_error, result.reciprocal_condition);
  const auto text = [&](std::string& words) {
    const std::vector<char> letters = cluster_.broadcast(std::vector(words.begin(), words.end()));
    words.assign(letters.begin(), letters.end());
  };
  text(result.failure);
  text(result.reason);
  result.warnings.resize(cluster_.broadcast(std::vector{result.warnings.size()}).front());
  std::ranges::for_each(result.warnings, text);
  return result;
}

template <Scalar T>
Index Ranks<T>::factor(View<const T> a, const LuOptions& options) {
  Job job{.kind = Job::Kind::factor, .rows = a.rows, .lu = options};
  job.lu.stream = nullptr;
  return factor(announce(job), a);
}

template <Scalar T>
Index Ranks<T>::factor(const Job& job, View<const T> a) {
  factors_.reset();
  rows_.reset();
  // Small matrices get smaller blocks, so that every rank has some.
  const Index block = job.lu.tile > 0
                          ? std::min<Index>(job.lu.tile, 2048)
                          : std::clamp<Index>(job.rows / (2 * Index{cluster_.size()}), 16, 256);
  const DistributedMatrix<T> columns(
      {cluster_,
       job.rows,
       job.rows,
       {.grid_rows = 1, .block_rows = block, .block_columns = block}});
  columns.scatter(a);
  LuOptions options = job.lu;
  options.tile = 0;
  solving_ = {.placement = options.placement, .arithmetic = options.arithmetic};
  factors_ = lu(columns, options);
  ledger_.add_call(factors_->report());
  return factors_->info();
}

template <Scalar T>
void Ranks<T>::solve(Operation operation, View<T> b) {
  solve(announce({Job::Kind::solve, b.rows, b.columns, operation}), b);
}

template <Scalar T>
void Ranks<T>::solve(const Job& job, View<T> b) {
  ledger_.add_call(factors_->solve(job.operation, b, solving_));
}

template <Scalar T>
void Ranks<T>::spread(const SparseData<T>& a, const Options& options) {
  spread(announce({.kind = Job::Kind::spread,
                   .krylov = {.tile = options.tile, .placement = options.placement}}),
         a);
}

template <Scalar T>
void Ranks<T>::spread(const Job& job, const SparseData<T>& a) {
  rows_.reset();
  rows_ = DistributedCsr<T>::scatter(cluster_, a, 0,
                                     {.tile = job.krylov.tile, .placement = job.krylov.placement});
}

template <Scalar T>
KrylovResult Ranks<T>::iterate(Method method, View<const T> b, View<T> x,
                               const KrylovOptions& options) {
  Job job{.kind = Job::Kind::iterate, .method = method, .krylov = options};
  job.krylov.stream = job.krylov.context = nullptr;
  job.krylov.progress = nullptr;
  return iterate(announce(job), b, x, options);
}

template <Scalar T>
KrylovResult Ranks<T>::iterate(const Job& job, View<const T> b, View<T> x,
                               const KrylovOptions& options) {
  const std::vector<T> own_b =
      cluster_.scatter(std::vector<T>(b.data, b.data + b.rows), rows_->local().rows);
  std::vector<T> own_x(own_b.size());
  KrylovResult result = iterate_by(job.method, *rows_, own_b, own_x, options);
  ledger_.add_call(result.report);
  std::ranges::copy(cluster_.gather(own_x), x.data);
  return result;
}

STARLING_INSTANTIATE(class Ranks)

}  // namespace starling::api
