// The benchmarks on several ranks. No rank ever holds a whole matrix. Whatever depends on a clock
// is decided by rank 0, so that all make the same calls.
#include <fmt/format.h>

#include <chrono>
#include <fstream>

#include "bench/scalapack.hpp"
#include "bench/sparse_matrix.hpp"

namespace starling::bench {
namespace {

double resident_mebibytes(std::string_view field) {
  std::ifstream status("/proc/self/status");
  double kibibytes = 0;
  for (std::string word; status >> word;) {
    if (word == field && status >> kibibytes) break;
  }
  return kibibytes / 1024;
}

std::vector<double> sum_over(const Cluster& cluster, std::vector<double> mine) {
  const std::vector<double> all = cluster.all_gather(mine);
  std::fill(mine.begin(), mine.end(), 0);
  for (std::size_t i = 0; i < all.size(); ++i) mine[i % mine.size()] += all[i];
  return mine;
}

/// What Starling's row adds: the traffic of all ranks, and the memory of the one that took most.
class Footprint {
 public:
  explicit Footprint(const Cluster& cluster) : cluster_(cluster) {
    std::ofstream("/proc/self/clear_refs") << "5";  // Forgets the peak so far.
  }

  [[nodiscard]] std::string note(const Report& report, double bytes_by_formula) const {
    const double sent = sum_over(cluster_, {static_cast<double>(report.bytes_sent())}).front();
    const double peak =
        std::ranges::max(cluster_.all_gather(std::vector{resident_mebibytes("VmHWM:") - idle_}));
    const std::string ratio =
        bytes_by_formula > 0 ? fmt::format(" ({:.2f}x the formula)", sent / bytes_by_formula) : "";
    return fmt::format("{:.3f} GB sent{}, peak {:.0f} MiB above an idle rank", 1e-9 * sent, ratio,
                       peak);
  }

 private:
  const Cluster& cluster_;
  double idle_ = resident_mebibytes("VmRSS:");
};

/// Square random matrices in one layout, and the check of what a contender made of the last.
template <class T>
class SpreadJob {
 public:
  SpreadJob(const Setting& setting, const BlockCyclic& layout, bool is_lu)
      : setting_(setting),
        cluster_(*setting.cluster),
        is_lu_(is_lu),
        n_(setting.n),
        distribution_(cluster_, n_, n_, layout),
        x_(example::random_vector(n_, 1)) {
    for (int seed = 0; seed < (is_lu ? 1 : 3); ++seed) {
      matrices.emplace_back(distribution_);
      fill(seed);
    }
    expected_ = times(matrices.back(), x_);
    if (is_lu) return;
    const std::vector<double> product = times(matrices[0], times(matrices[1], x_));
    for (Index i = 0; i < n_; ++i) expected_[i] += product[i];
  }

  [[nodiscard]] Referee referee() {
    const double epsilon = std::numeric_limits<T>::epsilon();
    const auto order = static_cast<double>(n_);
    return {[this] { fill(std::ssize(matrices) - 1); }, [this] { return error(); },
            is_lu_ ? 4 * order * epsilon : 8 * std::sqrt(order) * epsilon, setting_.repeat};
  }

  /// A block column goes to every other rank from its diagonal down. In GEMM, A goes along the rows
  /// of the grid, and B along its columns.
  [[nodiscard]] double bytes_by_formula() const {
    const double matrix = static_cast<double>(n_) * static_cast<double>(n_) * sizeof(T);
    const auto others =
        static_cast<double>(distribution_.grid_rows() + distribution_.grid_columns() - 2);
    return matrix * others / (is_lu_ ? 2 : 1);
  }

  std::vector<DistributedMatrix<T>> matrices;
  std::vector<int> local_pivots;  ///< For the local rows, as ScaLAPACK has them.

 private:
  void fill(Index seed) {
    const double diagonal =
        is_lu_ && setting_.pivoting == Pivoting::none ? static_cast<double>(n_) : 0;
    matrices[seed].fill([&](Index i, Index j) {
      return static_cast<T>(random_entry(i + j * n_, seed) + (i == j ? diagonal : 0));
    });
  }

  [[nodiscard]] std::vector<double> times(const DistributedMatrix<T>& a,
                                          const std::vector<double>& x,
                                          Part part = Part::all) const {
    const View<T> local = a.local();
    std::vector<Index> rows(local.rows);
    for (Index i = 0; i < local.rows; ++i) rows[i] = distribution_.global_row(i);
    std::vector<double> y(n_);
    for (Index j = 0; j < local.columns; ++j) {
      const Index column = distribution_.global_column(j);
      for (Index i = 0; i < local.rows; ++i) {
        if (part == Part::all || (rows[i] <= column) == (part == Part::upper)) {
          y[rows[i]] += local(i, j) * x[column];
        } else if (rows[i] == column) {
          y[column] += x[column];
        }
      }
    }
    return sum_over(cluster_, y);
  }

  [[nodiscard]] double error() const {
    if (!is_lu_) return distance(times(matrices.back(), x_), expected_);
    std::vector<double> pivots(n_);
    for (Index i = 0; i < std::ssize(local_pivots); ++i) {
      pivots[distribution_.global_row(i)] = local_pivots[i];
    }
    pivots = sum_over(cluster_, pivots);  // Each column of the grid has them all.
    std::vector<double> exchanged = expected_;
    for (Index i = 0; i < n_; ++i) {
      std::swap(exchanged[i],
                exchanged.at(std::llround(pivots[i]) / distribution_.grid_columns() - 1));
    }
    return distance(times(matrices[0], times(matrices[0], x_, Part::upper), Part::unit_lower),
                    exchanged);
  }

  const Setting& setting_;
  const Cluster& cluster_;
  bool is_lu_;
  Index n_;
  Distribution distribution_;
  std::vector<double> x_;
  std::vector<double> expected_;
};

/// Tries each grid with each block size once, and times the fastest.
template <class T>
Timing time_scalapack(const Setting& setting, bool is_lu) {
  const Cluster& cluster = *setting.cluster;
  const auto time = [&](const BlockCyclic& layout, bool is_trial) {
    SpreadJob<T> job(setting, layout, is_lu);
    const Scalapack peer(layout, cluster.size());
    const auto& m = job.matrices;
    const Run run = [&] {
      is_lu ? static_cast<void>(job.local_pivots = peer.getrf(m[0])) : peer.gemm(m[0], m[1], m[2]);
      cluster.together([] {});
    };
    if (!is_trial) return job.referee().time({"ScaLAPACK, best grid and block", run});
    const auto start = std::chrono::steady_clock::now();
    run();
    return Timing{
        .seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count()};
  };
  BlockCyclic best;
  double least = std::numeric_limits<double>::infinity();
  for (Index rows = 1; rows <= cluster.size(); ++rows) {
    for (Index block = 64; block <= 512 && cluster.size() % rows == 0; block *= 2) {
      const BlockCyclic layout{.grid_rows = rows, .block_rows = block, .block_columns = block};
      const double seconds = cluster.broadcast(std::vector{time(layout, true).seconds}).front();
      if (seconds < least) std::tie(least, best) = std::tie(seconds, layout);
    }
  }
  Timing timing = time(best, false);
  timing.note = fmt::format("grid {} x {}, block {}", best.grid_rows,
                            cluster.size() / best.grid_rows, best.block_rows);
  return timing;
}

template <class T>
Race race_dense_on_ranks(const Setting& setting, bool is_lu) {
  const auto order = static_cast<double>(setting.n);
  Race race{.title = title(is_lu ? "LU" : "GEMM", setting, sizeof(T)),
            .flops = order * order * order * (is_lu ? 2.0 / 3 : 2)};
  {
    const Footprint footprint(*setting.cluster);
    BlockCyclic layout{.grid_rows = is_lu ? 1 : 0};
    if (setting.tile > 0) layout.block_rows = layout.block_columns = setting.tile;
    SpreadJob<T> job(setting, layout, is_lu);
    const auto& m = job.matrices;
    Report report;
    const auto factor = [&] {
      const DistributedLu<T> factors =
          lu(m[0], {.mode = setting.mode, .pivoting = setting.pivoting});
      job.local_pivots.assign(factors.pivots().begin(), factors.pivots().end());
      return factors.report();
    };
    Referee referee = job.referee();
    referee.note = [&] { return footprint.note(report, job.bytes_by_formula()); };
    race.enter(
        referee.time(
            {"Starling", [&] { report = is_lu ? factor() : gemm(T{1}, m[0], m[1], T{1}, m[2]); }}),
        setting);
  }
  const std::vector<int> installed =
      setting.cluster->all_gather(std::vector{Scalapack::is_installed() ? 1 : 0});
  if (setting.wants("ScaLAPACK") && std::ranges::min(installed) == 1) {
    race.enter(time_scalapack<T>(setting, is_lu), setting);
  }
  return race;
}

template <class T>
Race race_solver_on_ranks(const Setting& setting, bool is_cg) {
  const Cluster& cluster = *setting.cluster;
  const Footprint footprint(cluster);
  const SparseMatrix<T> rows =
      convection_diffusion<T>(setting.n, is_cg ? 0 : 10, cluster.rank(), cluster.size());
  const Index n = setting.n * setting.n * setting.n;
  const DistributedCsr<T> a(cluster, csr(rows.rows(), n, rows.row_start, rows.columns, rows.values),
                            {.tile = setting.tile});
  const auto times = [&](const std::vector<T>& own) {
    const std::vector<T> whole = cluster.all_gather(own);
    std::vector<double> product(rows.rows());
    for (Index i = 0; i < rows.rows(); ++i) product[i] = rows.row_times(i, whole.data());
    return product;
  };
  std::vector<T> x(rows.rows());
  for (Index i = 0; i < rows.rows(); ++i) x[i] = static_cast<T>(random_entry(a.first_row() + i, 1));
  std::vector<T> b;
  for (const double entry : times(x)) b.push_back(static_cast<T>(entry));

  const double tolerance = by_precision<T>(1e-5, 1e-8);
  KrylovResult result;
  const auto residual = [&] {
    std::vector<double> squares(2);
    for (std::size_t i = 0; const double entry : times(x)) {
      squares[0] += (entry - b[i]) * (entry - b[i]);
      squares[1] += double{b[i]} * b[i];
      ++i;
    }
    squares = sum_over(cluster, squares);
    return std::sqrt(squares[0] / squares[1]);
  };
  const Referee referee{[&] { x = b; },
                        residual,
                        1.1 * tolerance,
                        setting.repeat,
                        [&] { return static_cast<double>(std::max<Index>(result.iterations, 1)); },
                        [&] {
                          return fmt::format("{} iterations, {}", result.iterations,
                                             footprint.note(result.report, 0));
                        }};
  const double entries = sum_over(cluster, {static_cast<double>(rows.entries())}).front();
  Race race{.title = title(is_cg ? "CG, Laplacian" : "BiCGSTAB, convection-diffusion", setting,
                           sizeof(T)),
            .unit = "iteration",
            .whole = "solve",
            .flops = (is_cg ? 1 : 2) * (2 * entries + 10 * static_cast<double>(n))};
  const KrylovOptions options{.tolerance = tolerance, .preconditioner = setting.preconditioner};
  race.enter(
      referee.time({"Starling",
                    [&] { result = is_cg ? cg(a, b, x, options) : bicgstab(a, b, x, options); }}),
      setting);
  return race;
}

}  // namespace

template <class T>
Race race_on_ranks(std::string_view operation, const Setting& setting) {
  if (operation == "gemm" || operation == "lu") {
    return race_dense_on_ranks<T>(setting, operation == "lu");
  }
  return race_solver_on_ranks<T>(setting, operation == "cg");
}

template decltype(race_on_ranks<float>) race_on_ranks<float>;
template decltype(race_on_ranks<double>) race_on_ranks<double>;

}  // namespace starling::bench
