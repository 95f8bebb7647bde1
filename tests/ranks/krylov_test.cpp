#include "tests/api/lapack.hpp"
#include "tests/io/files.hpp"
#include "tests/ranks/ranks.hpp"
#include "tests/sparse.hpp"

namespace starling::tests {
namespace {

/// A run of rows for each rank, of which some may have none.
template <class T>
struct SpreadSystem {
  SpreadSystem(const Dense<T>& whole, Random& random, int base = 0, Index tile = 0)
      : b(whole.rows, 1, random),
        rows(own_rows(whole, random, base)),
        a(world(), rows.view(), {.tile = tile}),
        own_b(b.values.data() + a.first_row(), b.values.data() + a.first_row() + rows.rows),
        own_x(rows.rows) {}

  static Sparse<T> own_rows(const Dense<T>& whole, Random& random, int base) {
    std::vector<Index> bounds{0, whole.rows};
    while (std::ssize(bounds) <= world().size()) {
      bounds.push_back(std::clamp<Index>(between(random, -9, whole.rows + 9), 0, whole.rows));
    }
    std::sort(bounds.begin(), bounds.end());
    const Index first = bounds[world().rank()];
    Dense<T> part(bounds[world().rank() + 1] - first, whole.columns);
    for (Index j = 0; j < part.columns; ++j) {
      for (Index i = 0; i < part.rows; ++i) part(i, j) = whole(first + i, j);
    }
    Random own(first);
    return {part, own, base};
  }

  [[nodiscard]] Dense<T> x() const {
    Dense<T> whole(b.rows, 1);
    whole.values = world().all_gather(own_x);
    return whole;
  }

  Dense<T> b;
  Sparse<T> rows;
  DistributedCsr<T> a;
  std::vector<T> own_b;
  std::vector<T> own_x;
};

TEST(SpreadKrylov, ConvergesAsOneProcessDoes) {
  Random random(6);
  for_each_scalar([&]<class T>(T /*zero*/) {
    for (int trial = 0; trial < 6; ++trial) {
      const bool by_cg = trial % 2 == 0;
      const Index n = between(random, 1, 120);
      const Dense<T> whole = by_cg ? positive_definite<T>(n, random) : unsymmetric<T>(n, random);
      SpreadSystem<T> system(whole, random, trial / 3, trial % 4 < 2 ? 0 : 25);
      std::vector<double> history;
      const KrylovOptions options{.preconditioner = static_cast<Preconditioner>(trial % 3),
                                  .first_guess = trial == 4,
                                  .history = &history};
      const KrylovResult result = (by_cg ? cg(system.a, system.own_b, system.own_x, options)
                                         : bicgstab(system.a, system.own_b, system.own_x, options));
      EXPECT_EQ(result.status, Status::success);
      EXPECT_EQ(std::ssize(history), result.iterations + 1);

      const Sparse<T> alone(whole, random);
      const double tolerance = std::is_same_v<Real<T>, float> ? 1e-5 : 1e-8;
      EXPECT_LE(relative_residual(alone.view(), system.x(), system.b), 1.1 * tolerance);
      Dense<T> x(n, 1);
      const KrylovResult expected =
          by_cg ? cg(alone.view(), system.b.view(), x.view(), options)
                : bicgstab(alone.view(), system.b.view(), x.view(), options);
      EXPECT_LE(std::abs(result.iterations - expected.iterations),
                by_cg ? 2 : 2 + expected.iterations / 5);  // BiCGSTAB's course feels each rounding.
    }
  });
}

TEST(SpreadKrylov, ConfirmsXAlikeOnAllRanks) {
  constexpr Index n = 40;
  Random random(3);
  // A rod with a weak link in its middle, which is held at its left end or nowhere.
  for (const auto& [tie, ground] : {std::pair(1e-10, 1.0), {1e-20, 1.0}, {1.0, 0.0}}) {
    Dense<double> whole(n, n);
    whole(0, 0) = ground;
    for (Index i = 1; i < n; ++i) {
      const double link = i == n / 2 ? tie : 1;
      whole(i, i - 1) = whole(i - 1, i) = -link;
      whole(i - 1, i - 1) += link;
      whole(i, i) += link;
    }
    SpreadSystem<double> system(whole, random);
    for (Index i = 0; i < system.rows.rows; ++i) {
      const Index row = system.a.first_row() + i;
      system.own_b[i] = row == 0 ? 1 : row == n - 1 ? ground - 1 : 0;
    }
    for (int call = 0; call < 2; ++call) {
      const KrylovResult result = cg(system.a, system.own_b, system.own_x);
      EXPECT_EQ(result.status, tie < 1e-16 ? Status::inaccurate : Status::success);
      EXPECT_EQ(result.looks_singular, ground == 0);
      const Dense<double> x = system.x();
      if (tie > 1e-16) {
        EXPECT_NEAR(x(0, 0) - x(n - 1, 0), ground == 0 ? n - 1 : 0, 1e-3);
      }
    }
  }
}

TEST(SpreadKrylov, BicgConvergesAsOneProcessDoes) {
  using T = std::complex<double>;
  Random random(7);
  for (int trial = 0; trial < 6; ++trial) {
    const Index n = between(random, 1, 120);
    const Dense<T> whole = unsymmetric<T>(n, random);
    SpreadSystem<T> system(whole, random, trial / 3, trial % 4 < 2 ? 0 : 25);
    const KrylovOptions options{.preconditioner = static_cast<Preconditioner>(trial % 3)};
    const KrylovResult result = bicg(system.a, system.own_b, system.own_x, options);
    EXPECT_EQ(result.status, Status::success);

    const Sparse<T> alone(whole, random);
    EXPECT_LE(relative_residual(alone.view(), system.x(), system.b), 1.1e-8);
    Dense<T> x(n, 1);
    const KrylovResult expected = bicg(alone.view(), system.b.view(), x.view(), options);
    EXPECT_LE(std::abs(result.iterations - expected.iterations), 1);
  }
}

TEST(SpreadKrylov, MinresSolvesAnIndefiniteSystemAndMultigridIsRefused) {
  using T = std::complex<double>;
  Random random(8);
  Dense<T> whole = positive_definite<T>(90, random);
  for (Index i = 0; i < 90; i += 2) whole(i, i) = -whole(i, i);
  SpreadSystem<T> system(whole, random, 0, 25);
  EXPECT_EQ(minres(system.a, system.own_b, system.own_x).status, Status::success);
  EXPECT_LE(relative_residual(Sparse<T>(whole, random).view(), system.x(), system.b), 1.1e-8);
  expect_refusal("one rank only", [&] {
    return cg(system.a, system.own_b, system.own_x, {.preconditioner = Preconditioner::amg});
  });
}

TEST(SpreadKrylov, GmresTakesTheIterationsOfOneRank) {
  using T = std::complex<double>;
  Random random(9);
  const Dense<T> whole = unsymmetric<T>(90, random);
  const Sparse<T> alone(whole, random);
  SpreadSystem<T> system(whole, random, 0, 25);
  const KrylovOptions options{.preconditioner = Preconditioner::none, .restart = 8};
  const KrylovResult result = gmres(system.a, system.own_b, system.own_x, options);
  EXPECT_EQ(result.status, Status::success);
  EXPECT_LE(relative_residual(alone.view(), system.x(), system.b), 1.1e-8);
  Dense<T> x(90, 1);
  EXPECT_LE(std::abs(result.iterations -
                     gmres(alone.view(), system.b.view(), x.view(), options).iterations),
            1);
}

TEST(SpreadKrylov, SendsOnlyTheHalos) {
  constexpr int side = 300;
  const Sparse<double> whole = mesh<double>(side);
  const SparseData<double> data{whole.rows,
                                whole.rows,
                                {whole.starts.begin(), whole.starts.end()},
                                whole.columns,
                                whole.values};
  const auto a = DistributedCsr<double>::scatter(world(), data, 0, {.tile = 10'000});
  const std::vector<double> b(a.local().rows, 1);
  std::vector<double> x(b.size());
  const KrylovResult result = cg(a, b, x, {.max_iterations = 60});
  EXPECT_EQ(result.status, Status::not_converged);
  constexpr Index halos = 2 * side * sizeof(double);
  constexpr Index scalars = 2 * 4500;
  EXPECT_LE(sent_by_all(result.report), 75 * (world().size() - 1) * (halos + scalars));

  Dense<double> all(whole.rows, 1);
  all.values = world().all_gather(x);
  EXPECT_NEAR(relative_residual(whole.view(), all, Dense<double>(whole.rows, 1, 1.0)),
              result.relative_residual, 1e-9);
}

TEST(SpreadKrylov, BadRowsOnOneRankAreRefusedOnAll) {
  const bool is_last = world().rank() + 1 == world().size();
  const std::vector starts{0, 1};
  std::vector columns{is_last ? world().size() : world().rank()};
  std::vector values{1.0};
  const auto rows = csr(1, world().size(), starts, columns, values);
  expect_refusal(
      "row " + std::to_string(world().size() - 1) + " (counting from 0) has a column outside",
      [&] { DistributedCsr<double>(world(), rows); });
  columns = {world().rank()};
  expect_refusal("not square",
                 [&] { DistributedCsr<double>(world(), csr(1, 9, starts, columns, values)); });
  values = {is_last ? 0.0 : 1.0};
  const DistributedCsr<double> a(world(), rows);
  const std::vector b{1.0};
  std::vector<double> x(is_last ? 2 : 1);
  expect_refusal("row " + std::to_string(world().size() - 1), [&] { return cg(a, b, x); });
  expect_refusal("cg: x", [&] { return cg(a, b, x, {.preconditioner = Preconditioner::none}); });
}

TEST(SpreadKrylov, OneRanksRoutinesStopAll) {
  const Sparse<double> whole = mesh<double>(30);
  const SparseData<double> data{whole.rows,
                                whole.rows,
                                {whole.starts.begin(), whole.starts.end()},
                                whole.columns,
                                whole.values};
  const auto a = DistributedCsr<double>::scatter(world(), data);
  const std::vector<double> b(a.local().rows, 1);
  std::vector<double> x(b.size());
  const bool is_odd_one = world().rank() == world().size() / 2;

  KrylovOptions options;
  if (is_odd_one) options.progress = [](Index done, double, void*) { return done < 10; };
  EXPECT_EQ(cg(a, b, x, options).status, Status::cancelled);
  if (is_odd_one)
    options.progress = [](Index, double, void*) -> bool { throw std::runtime_error("enough"); };
  expect_failure("enough", [&] { return cg(a, b, x, options); });

  options.progress = [](Index, double, void*) {
    if (world().rank() == 0) throw std::runtime_error("before the call");
    return world().all_gather(std::vector{1}).empty();
  };
  expect_failure("before the call", [&] { return cg(a, b, x, options); });

  int uses_left = is_odd_one ? 9 : 1000;
  const auto identity = [](const double* r, double* z, Index n, void* context) {
    if (--*static_cast<int*>(context) == 0) throw std::runtime_error("worn out");
    std::copy_n(r, n, z);
  };
  options = {.precondition = +identity, .context = &uses_left};
  expect_failure("worn out", [&] { return cg(a, b, x, options); });
  EXPECT_EQ(cg(a, b, x, options).status, Status::success);
}

// ‖b − Ax‖∞ / (‖A‖∞‖x‖∞ + ‖b‖∞).
template <class T>
double backward_error(const SparseData<T>& a, const Dense<T>& x, const Dense<T>& b) {
  double residual = 0;
  double norm_of_a = 0;
  for (Index i = 0; i < a.rows; ++i) {
    Wide r = widened(b(i, 0));
    double sum = 0;
    for (Index at = a.row_start[i]; at < a.row_start[i + 1]; ++at) {
      r -= widened(a.values[at]) * widened(x(a.column_index[at], 0));
      sum += std::abs(a.values[at]);
    }
    const auto size = static_cast<double>(std::abs(r));
    if (std::isnan(size)) return size;
    residual = std::max(residual, size);
    norm_of_a = std::max(norm_of_a, sum);
  }
  const auto largest = [](const Dense<T>& v) { return lapack::lange(Norm::infinity, v); };
  return residual / (norm_of_a * largest(x) + largest(b));
}

template <class T>
void solve_public_matrix(const std::filesystem::path& path, bool by_cg) {
  const SparseData<T> whole = read_sparse<T>(path);
  const Index n = whole.rows;
  Dense<T> b(n, 1);
  for (Index i = 0; i < n; ++i) {
    for (Index at = whole.row_start[i]; at < whole.row_start[i + 1]; ++at)
      b(i, 0) += whole.values[at];
  }
  const DistributedMatrix<T> dense({world(), n, n, {.grid_rows = 1, .block_columns = 96}});
  const DenseData<T> entries = world().rank() == 0 ? read_dense<T>(path) : DenseData<T>{};
  dense.scatter(entries.view());
  Dense<T> x = b;
  lu(dense).solve(x.view());
  EXPECT_LE(backward_error(whole, x, b), 1e-14);

  // Where rounding decides whether a long iteration ends, the limit comes first.
  const KrylovOptions options{
      .tolerance = 1e-6,
      .max_iterations = 100,
      .preconditioner = by_cg ? Preconditioner::jacobi : Preconditioner::none};
  const auto a = DistributedCsr<T>::scatter(world(), whole);
  const View<const T> own_b = b.view().block(a.first_row(), 0, a.local().rows, 1);
  std::vector<T> own_x(own_b.rows);
  const KrylovResult result =
      by_cg ? cg(a, own_b, own_x, options) : bicgstab(a, own_b, own_x, options);
  const KrylovResult expected = by_cg ? cg(whole.view(), b.view(), x.view(), options)
                                      : bicgstab(whole.view(), b.view(), x.view(), options);
  EXPECT_EQ(result.status, expected.status);
  x.values = world().all_gather(own_x);
  EXPECT_NEAR(relative_residual(whole.view(), x, b), result.relative_residual,
              1e-3 * result.relative_residual);
}

TEST(SpreadSolvers, GiveOneProcesssResultsOnThePublicMatrices) {
  if (!exists(public_matrices())) GTEST_SKIP() << "no public matrices";
  std::vector<std::filesystem::path> paths;
  for (const char* kind : {"spd", "unsym", "complex"}) {
    for (const auto& file : std::filesystem::directory_iterator(public_matrices() / kind)) {
      paths.push_back(file);
    }
  }
  std::sort(paths.begin(), paths.end());
  for (const std::filesystem::path& path : paths) {
    SCOPED_TRACE(path);
    const MatrixMarketInfo info = MatrixMarketReader(path).info();
    const bool by_cg = info.symmetry == (info.complex ? Symmetry::hermitian : Symmetry::symmetric);
    (info.complex ? solve_public_matrix<std::complex<double>> : solve_public_matrix<double>)(path,
                                                                                             by_cg);
  }
}

}  // namespace
}  // namespace starling::tests
