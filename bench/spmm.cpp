// Y = α·A·X + β·Y for a sparse A, and the same for vectors, against cuSPARSE.
#include <fmt/format.h>

#include <limits>

#include "bench/sparse_jobs.hpp"

#if STARLING_CUDA
#include "bench/vendor.hpp"
#endif

namespace starling::bench {
namespace {

/// Every run starts from the same Y, and must make Y·v equal α·A·(X·v) + β·Y·v for a random v.
template <class T>
class SparseProductCheck {
 public:
  SparseProductCheck(const SparseProduct<T>& job, const SparseMatrix<T>& a_on_host)
      : layout_(job.layout), original_(job.y.where(), job.y.size()), v_(job.columns()) {
    original_.assign(job.y);
    for (Index j = 0; j < job.columns(); ++j) v_[j] = 2 + random_entry(j, 3);
    const std::vector<double> xv = project(job.x);
    expected_ = project(job.y);
    const auto update = [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) {
        expected_[i] = job.alpha * a_on_host.row_times(i, xv.data()) + job.beta * expected_[i];
      }
    };
    in_parallel(job.a.rows(), update, job.a.entries() / job.a.rows());
  }

  [[nodiscard]] Referee referee(const Buffer<T>& y, const Setting& setting) const {
    std::function<double()> error = [this, y] { return distance(project(y), expected_); };
#if STARLING_CUDA
    if (y.where() == Where::device) {
      error = projection_error_on_gpu(
          y, layout_ == Layout::row ? Operation::transpose : Operation::none, v_, expected_);
    }
#endif
    return {.reset = [y, original = original_.in(y.where())] { y.assign(original); },
            .error = error,
            .bound = 4 * (16 + std::sqrt(v_.size())) * std::numeric_limits<T>::epsilon(),
            .repeat = setting.repeat,
            .fill_seconds = setting.fill_seconds};
  }

 private:
  [[nodiscard]] std::vector<double> project(const Buffer<T>& dense) const {
    // The cores share a vector by rows, since it has just one column.
    const bool by_rows = layout_ ? layout_ == Layout::row : dense.where() != Where::device;
    return by_rows ? transpose_times(dense, v_) : times(dense, v_);
  }

  std::optional<Layout> layout_;
  Buffer<T> original_;
  std::vector<double> v_;
  std::vector<double> expected_;
};

/// `a` is the job's matrix, as a view or prepared.
template <class T, class Sparse>
std::vector<Report> multiply(const SparseProduct<T>& job, const Sparse& a, const Options& options) {
  const Index n = job.a.rows();
  const Index k = job.columns();
  if (!job.layout) return {spmv(job.alpha, a, job.x, job.beta, job.y, options)};
  if (job.layout == Layout::row) {
    return {spmm(job.alpha, a, row_major(job.x, n, k), job.beta, row_major(job.y, n, k), options)};
  }
  return {spmm(job.alpha, a, view(job.x, n, k), job.beta, view(job.y, n, k), options)};
}

template <class T>
Race race_sparse_product(const std::string& operation, Index columns, std::optional<Layout> layout,
                         const Setting& setting) {
  if (columns > std::numeric_limits<int>::max()) {
    throw ArgumentError("--columns: the peers take no size above 2147483647");
  }
  check_fits(3 * static_cast<double>(setting.n) * static_cast<double>(columns) * sizeof(T));
  const SparseMatrix<T> a = random_matrix<T>(setting.pattern, setting.n);
  const SparseProduct<T> job{.alpha = 1.5,
                             .a = a.in(setting.where),
                             .x = Buffer<T>::random(setting.where, setting.n * columns, 1),
                             .beta = 0.5,
                             .y = Buffer<T>::random(setting.where, setting.n * columns, 2),
                             .layout = layout};
  const SparseProductCheck<T> check(job, a);
  const Referee referee = check.referee(job.y, setting);

  const char* pattern = pattern_names.at(static_cast<std::size_t>(setting.pattern));
  Race race{.title = title(fmt::format("{}, {} with {} entries", operation, pattern, a.entries()),
                           setting, sizeof(T)),
            .flops = 2 * static_cast<double>(a.entries()) * static_cast<double>(columns)};
  const auto starling = [&](Placement placement) {
    return multiply(job, job.a.view(), {.tile = setting.tile, .placement = placement});
  };
  if (!enter_starling(race, referee, setting, starling)) return race;
  {
    const Options options{.tile = setting.tile};
    const PreparedMatrix<T> prepared(job.a.view(), options);
    race.enter(time_starling("Starling, prepared", referee,
                             [&] { return multiply(job, prepared, options); }),
               setting);
  }

#if STARLING_CUDA
  if (!setting.has_gpu) return race;
  if (const char* name = "copy + cuSPARSE + copy";
      setting.where != Where::device && setting.wants(name)) {
    race.enter(referee.time_as(name, cusparse(job)), setting);
  }
  if (const char* name = "cuSPARSE, resident"; setting.wants(name)) {
    const SparseProduct<T> resident = job.in(Where::device);
    race.enter(check.referee(resident.y, setting).time_as(name, cusparse(resident)), setting);
  }
#endif
  return race;
}

}  // namespace

template <class T>
Race race_spmm(const Setting& setting) {
  const Index usual = setting.pattern == Pattern::banded ? 512 : 32;
  const Index columns = setting.columns > 0 ? setting.columns : usual;
  const char* layout = layout_names.at(static_cast<std::size_t>(setting.layout));
  return race_sparse_product<T>(fmt::format("SpMM of {} {}-major columns", columns, layout),
                                columns, setting.layout, setting);
}

template <class T>
Race race_spmv(const Setting& setting) {
  return race_sparse_product<T>("SpMV", 1, std::nullopt, setting);
}

template decltype(race_spmm<float>) race_spmm<float>;
template decltype(race_spmm<double>) race_spmm<double>;
template decltype(race_spmv<float>) race_spmv<float>;
template decltype(race_spmv<double>) race_spmv<double>;

}  // namespace starling::bench
