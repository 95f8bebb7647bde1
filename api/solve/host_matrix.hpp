// A dense or sparse A where the calling thread can read it, entry by entry. That is the caller's
// own memory, unless A lies on a GPU, is row-major or has rows that are not sorted.
#pragma once

#include <starling/io.hpp>

#include "algorithms/sparse/row_blocks.hpp"
#include "api/solve/system_matrix.hpp"

namespace starling::api {

/// The two mirror images that are furthest from being conjugates.
struct Asymmetry {
  Index row = 0;  ///< Not greater than the column.
  Index column = 0;
  /// Their difference, over the larger of their size and the geometric mean of their diagonal
  /// entries.
  double size = 0;
};

template <Scalar T>
class HostMatrix final : public SystemMatrix<T> {
 public:
  HostMatrix(const algorithms::DenseSource<T>& a, void* stream);
  /// Throws an `ArgumentError` that names the first bad row.
  explicit HostMatrix(const algorithms::CsrSource<T>& a);

  Sizes row_sizes(const Scaling& scaling) override { return sizes(scaling, true); }
  Sizes column_sizes(const Scaling& scaling) override { return sizes(scaling, false); }
  void multiply(View<const Double<T>> v, View<Double<T>> product) override;
  void copy_scaled(const Scaling& scaling, double shift,
                   typename SystemMatrix<T>::Target target) override;

  /// For a sparse matrix, `target` must hold zeros.
  template <Scalar U>
  void copy_scaled(const Scaling& scaling, double shift, View<U> target) const {
    using Entry = codelets::Plain<U>;
    const View<Entry> copy = view(reinterpret_cast<Entry*>(target.data), n_, n_);
    for (Index i = 0; i < n_; ++i) copy(i, i) = codelets::rounded_to<Entry>({shift, 0});
    for_each_entry([&](Index i, Index j, T value) {
      copy(i, j) = codelets::scaled_entry<Entry>(codelets::plain(value), scaling.rows[i],
                                                 scaling.columns[j], i == j ? shift : 0);
    });
  }

  [[nodiscard]] Index order() const { return n_; }
  [[nodiscard]] Index stored_entries() const { return starts_.empty() ? n_ * n_ : starts_.back(); }
  [[nodiscard]] T at(Index i, Index j) const;
  [[nodiscard]] std::vector<T> diagonal() const;
  [[nodiscard]] Asymmetry asymmetry() const;
  [[nodiscard]] SparseData<T> compressed() const;
  /// For a sparse matrix. `starts` gets the row starts, which must fit 32 bits.
  [[nodiscard]] codelets::SparseView<T> as_block(std::vector<std::int32_t>& starts) const;

  /// Calls `visit(i, j, value)` for each stored entry, in the order of memory.
  template <class Visit>
  void for_each_entry(Visit visit) const {
    if (starts_.empty()) {
      for (Index j = 0; j < n_; ++j) {
        for (Index i = 0; i < n_; ++i) visit(i, j, dense_(i, j));
      }
      return;
    }
    for (Index i = 0; i < n_; ++i) {
      for (Index k = starts_[i]; k < starts_[i + 1]; ++k) visit(i, columns_[k] - base_, values_[k]);
    }
  }

 private:
  [[nodiscard]] Sizes sizes(const Scaling& scaling, bool of_rows) const;
  void sort_rows();

  Index n_;
  View<const T> dense_;
  std::vector<Index> starts_;  // Count from 0. Empty for a dense matrix.
  const std::int32_t* columns_ = nullptr;
  const T* values_ = nullptr;
  Index base_ = 0;
  // Whatever had to be copied.
  std::vector<std::int32_t> own_columns_;
  std::vector<T> own_values_;
};

}  // namespace starling::api
