#include "api/sparse/multigrid.hpp"

#include <fmt/format.h>

#include <numeric>

#include "api/solve/host_matrix.hpp"

namespace starling::api {
namespace {

/// As the solvers multiply by it.
template <Scalar T>
SparseData<Double<T>> shifted_copy(const algorithms::CsrSource<T>& source, int shift) {
  const Index n = source.view.rows;
  const double factor = std::ldexp(1.0, shift);
  SparseData<Double<T>> a{n, n, std::vector<std::int64_t>(n + 1)};
  a.column_index.reserve(source.entries);
  a.values.reserve(source.entries);
  HostMatrix<T>(source).for_each_entry([&](Index i, Index j, T value) {
    if (value == T{0}) return;
    ++a.row_start[i + 1];
    a.column_index.push_back(static_cast<std::int32_t>(j));
    a.values.push_back(factor * Double<T>{value});
  });
  std::partial_sum(a.row_start.begin(), a.row_start.end(), a.row_start.begin());
  return a;
}

template <Scalar T>
std::vector<double> diagonal_sizes(const SparseData<T>& a) {
  std::vector<double> sizes(a.rows);
  for (Index i = 0; i < a.rows; ++i) {
    for (Index at = a.row_start[i]; at < a.row_start[i + 1]; ++at) {
      if (a.column_index[at] == i) sizes[i] = std::abs(a.values[at]);
    }
  }
  return sizes;
}

/// Prolongators follow the jumps in the coefficients, so they serve only while those stay put. A
/// common factor does no harm.
bool have_changed_alike(const std::vector<double>& before, const std::vector<double>& after) {
  double least = HUGE_VAL;
  double most = 0;
  for (std::size_t i = 0; i < before.size(); ++i) {
    least = std::fmin(least, after[i] / before[i]);
    most = std::fmax(most, after[i] / before[i]);
  }
  return most <= 4 * least;
}

}  // namespace

template <Scalar T>
void Multigrid<T>::inherit(Multigrid& earlier) {
  const std::lock_guard lock(earlier.mutex_);
  vectors_ = earlier.vectors_;
  transfers_ = earlier.transfers_;
}

template <Scalar T>
std::shared_ptr<const algorithms::Hierarchy<T>> Multigrid<T>::hierarchy(
    Call& call, const algorithms::CsrSource<T>& a, const algorithms::RowBlocks<T>& blocks,
    View<const T> near_null_space) {
  const Name name{a.call, "options.near_null_space"};
  if (call.locate(name.argument, near_null_space).kind == MemoryKind::device)
    name.refuse("must lie in host memory");
  std::vector<Double<T>> vectors;
  for (Index j = 0; j < near_null_space.columns; ++j)
    vectors.insert(vectors.end(), &near_null_space(0, j), &near_null_space(0, j) + a.view.rows);
  if (!std::ranges::all_of(vectors, [](auto entry) { return std::isfinite(std::abs(entry)); }))
    name.refuse("has a NaN or an infinity");
  std::shared_ptr<const Transfers> transfers;
  {
    const std::lock_guard lock(mutex_);
    if (latest_ && vectors == vectors_) return latest_;
    if (vectors == vectors_) transfers = transfers_;
  }

  const double memory = call.host_room();
  if (const double bytes = bytes_for_multigrid<T>(a.entries); bytes > memory) {
    Name{a.call, "options.preconditioner"}.refuse(
        fmt::format("is amg, whose set-up needs about {}, and memory has {} for it",
                    size_text(bytes), size_text(memory)));
  }
  SparseData<Double<T>> copy = shifted_copy(a, blocks.survey.shift);
  std::vector<double> diagonal = keeps_prolongators_ ? diagonal_sizes(copy) : std::vector<double>{};
  if (transfers && !have_changed_alike(transfers->diagonal, diagonal)) transfers.reset();
  auto levels = codelets::smoothed_aggregation<Double<T>>(
      call.engine()->team(), std::move(copy), view(vectors, a.view.rows, near_null_space.columns),
      std::numeric_limits<Real<T>>::epsilon(), transfers ? &transfers->prolongators : nullptr);
  if (keeps_prolongators_ && !transfers) {
    Transfers kept{.diagonal = std::move(diagonal)};
    for (const auto& level : levels) kept.prolongators.push_back(level.prolongator);
    transfers = std::make_shared<const Transfers>(std::move(kept));
  }
  const auto made =
      std::make_shared<const algorithms::Hierarchy<T>>(std::move(levels), blocks.cuts);
  const std::lock_guard lock(mutex_);
  vectors_ = std::move(vectors);
  transfers_ = std::move(transfers);
  return latest_ = made;
}

STARLING_INSTANTIATE(class Multigrid)

}  // namespace starling::api
