#include "api/solve/host_matrix.hpp"

#include <fmt/format.h>

#include <starling/elementwise.hpp>

#include "api/arguments.hpp"

namespace starling::api {
namespace {

template <class U>
const U* on_host(const U* array, Index length, const runtime::Location& location,
                 std::vector<U>& room) {
  if (location.kind != MemoryKind::device) return array;
  room.resize(length);
  runtime::copy_from_device(array, room.data(), length * Index{sizeof(U)});
  return room.data();
}

double scale_in(const std::vector<double>& scales, Index i) {
  return scales.empty() ? 1 : scales[i];
}

}  // namespace

template <Scalar T>
HostMatrix<T>::HostMatrix(const algorithms::DenseSource<T>& a, void* stream)
    : n_(a.view.rows), dense_(a.view) {
  if (a.values.kind != MemoryKind::device && !a.is_transposed) return;
  own_values_.resize(n_ * n_);
  const View<T> own = view(own_values_, n_, n_);
  dense_ = own;
  constexpr Index worth_a_call = 64;
  if (a.values.kind == MemoryKind::device || n_ >= worth_a_call) {
    starling::copy<T>({a.view, a.is_transposed ? Operation::transpose : Operation::none}, own,
                      {.stream = stream});
    return;
  }
  for (Index j = 0; j < n_; ++j) {
    for (Index i = 0; i < n_; ++i) own(i, j) = a.view(j, i);
  }
}

template <Scalar T>
HostMatrix<T>::HostMatrix(const algorithms::CsrSource<T>& a)
    : n_(a.view.rows), base_(static_cast<Index>(a.view.base)) {
  const auto take_starts = [&]<class Start>(VectorView<const Start> given) {
    std::vector<Start> room;
    const Start* const starts = on_host(given.data, n_ + 1, a.starts, room);
    starts_.assign(starts, starts + n_ + 1);
  };
  std::visit(take_starts, a.view.row_start);
  columns_ = on_host(a.view.column_index.data, a.entries, a.columns, own_columns_);
  values_ = on_host(a.view.values.data, a.entries, a.values, own_values_);

  const auto refuse = [&](std::string_view array, Index row, std::string_view cause) {
    Name{a.call, array}.refuse(
        fmt::format("row {} (counting from {}) {}", row + base_, base_, cause));
  };
  bool is_sorted = true;
  starts_[0] = 0;
  for (Index i = 0; i < n_; ++i) {
    if (starts_[i + 1] < starts_[i] + base_ || starts_[i + 1] > a.entries + base_) {
      refuse("a.row_start:", i, "ends before it starts, or beyond the last entry");
    }
    starts_[i + 1] -= base_;
    for (Index k = starts_[i]; k < starts_[i + 1]; ++k) {
      if (columns_[k] < base_ || columns_[k] >= n_ + base_) {
        refuse("a.column_index:", i, fmt::format("has a column outside the matrix's {}", n_));
      }
      is_sorted = is_sorted && (k == starts_[i] || columns_[k - 1] < columns_[k]);
    }
  }
  if (!is_sorted) sort_rows();
}

// Entries in the same place add up.
template <Scalar T>
void HostMatrix<T>::sort_rows() {
  std::vector<Index> starts{0};
  std::vector<std::int32_t> columns;
  std::vector<T> values;
  std::vector<std::pair<std::int32_t, Index>> row;
  for (Index i = 0; i < n_; ++i) {
    row.clear();
    for (Index k = starts_[i]; k < starts_[i + 1]; ++k) row.emplace_back(columns_[k], k);
    std::sort(row.begin(), row.end());
    for (const auto& [column, k] : row) {
      if (std::ssize(columns) == starts.back() || columns.back() != column) {
        columns.push_back(column);
        values.emplace_back();
      }
      values.back() += values_[k];
    }
    starts.push_back(std::ssize(columns));
  }
  starts_ = std::move(starts);
  columns_ = (own_columns_ = std::move(columns)).data();
  values_ = (own_values_ = std::move(values)).data();
}

template <Scalar T>
Sizes HostMatrix<T>::sizes(const Scaling& scaling, bool of_rows) const {
  Sizes sizes{std::vector<double>(n_), std::vector<double>(n_)};
  for_each_entry([&](Index i, Index j, T value) {
    const double size =
        scale_in(scaling.columns, j) *
        (scale_in(scaling.rows, i) * codelets::size_of_entry(codelets::plain(value)));
    const Index line = of_rows ? i : j;
    sizes.largest[line] = std::max(sizes.largest[line], size);
    sizes.sums[line] += size;
  });
  return sizes;
}

template <Scalar T>
void HostMatrix<T>::multiply(View<const Double<T>> v, View<Double<T>> product) {
  for (Index column = 0; column < v.columns; ++column) {
    std::fill_n(&product(0, column), n_, 0);
    for_each_entry([&](Index i, Index j, T value) {
      product(i, column) += codelets::times(Double<T>{value}, v(j, column));
    });
  }
}

template <Scalar T>
void HostMatrix<T>::copy_scaled(const Scaling& scaling, double shift,
                                typename SystemMatrix<T>::Target target) {
  const auto copy_to = [&]<class U>(const runtime::TiledMatrix<U>* tiles) {
    copy_scaled(scaling, shift,
                view(reinterpret_cast<U*>(tiles->tile(0).data->home().data), n_, n_));
  };
  std::visit(copy_to, target);
}

template <Scalar T>
T HostMatrix<T>::at(Index i, Index j) const {
  if (starts_.empty()) return dense_(i, j);
  const std::int32_t* const end = columns_ + starts_[i + 1];
  const std::int32_t* const found = std::lower_bound(columns_ + starts_[i], end, j + base_);
  return found != end && *found == j + base_ ? values_[found - columns_] : T{0};
}

template <Scalar T>
std::vector<T> HostMatrix<T>::diagonal() const {
  std::vector<T> entries(n_);
  for (Index i = 0; i < n_; ++i) entries[i] = at(i, i);
  return entries;
}

template <Scalar T>
Asymmetry HostMatrix<T>::asymmetry() const {
  std::vector<double> roots;
  for (const T entry : diagonal()) roots.push_back(std::sqrt(std::abs(Double<T>{entry})));
  Asymmetry worst;
  for_each_entry([&](Index i, Index j, T value) {
    const Double<T> mirrored = codelets::conjugated(at(j, i));
    if (Double<T>{value} == mirrored) return;
    const double size =
        std::abs(Double<T>{value} - mirrored) /
        std::max({std::abs(Double<T>{value}), std::abs(mirrored), roots[i] * roots[j]});
    if (size > worst.size) worst = {std::min(i, j), std::max(i, j), size};
  });
  return worst;
}

template <Scalar T>
codelets::SparseView<T> HostMatrix<T>::as_block(std::vector<std::int32_t>& starts) const {
  starts.resize(starts_.size());
  std::ranges::transform(starts_, starts.begin(), [&](Index at) { return narrow(at + base_); });
  return {view(starts, n_ + 1, 1), view(columns_, stored_entries(), 1),
          view(values_, stored_entries(), 1), narrow(base_)};
}

template <Scalar T>
SparseData<T> HostMatrix<T>::compressed() const {
  SparseData<T> sparse{n_, n_};
  for (Index i = 0; i < n_; ++i) {
    const bool is_dense = starts_.empty();
    for (Index k = is_dense ? 0 : starts_[i]; k < (is_dense ? n_ : starts_[i + 1]); ++k) {
      sparse.column_index.push_back(narrow(is_dense ? k : columns_[k] - base_));
      sparse.values.push_back(is_dense ? dense_(i, k) : values_[k]);
    }
    sparse.row_start.push_back(std::ssize(sparse.values));
  }
  return sparse;
}

STARLING_INSTANTIATE(class HostMatrix)

}  // namespace starling::api
