// Arrays and sparse matrices in the memory of either processor, for work whose sizes depend on the
// data. Such work is written once, for an executor: `HostExecutor` or `GpuExecutor`.
#pragma once

#include "codelets/support/plain_complex.hpp"

namespace starling::codelets {

/// Copies share the entries. A loop's body captures `data`, since it may run on a GPU.
template <class U>
struct Array {
  U* data = nullptr;
  Index size = 0;
  std::shared_ptr<void> owner;  ///< Null if the entries are borrowed.

  /// For types of one layout.
  template <class Other>
  [[nodiscard]] Array<Other> as() const {
    static_assert(sizeof(Other) == sizeof(U));
    return {reinterpret_cast<Other*>(data), size, owner};
  }
};

/// What a loop's body sees of a `Csr`.
template <class U>
struct CsrEntries {
  const std::int32_t* starts;
  const std::int32_t* indices;
  U* values;
  int base;

  [[nodiscard]] STARLING_ANYWHERE int begin(Index row) const { return starts[row]; }
  [[nodiscard]] STARLING_ANYWHERE int end(Index row) const { return starts[row + 1]; }
  [[nodiscard]] STARLING_ANYWHERE int column(Index at) const { return indices[at] - base; }
};

/// Rows need not be sorted.
template <class U>
struct Csr {
  static constexpr Index most_entries = std::numeric_limits<std::int32_t>::max() - 1024;

  Index rows = 0;
  Index columns = 0;
  Array<std::int32_t> starts;   ///< Count from 0.
  Array<std::int32_t> indices;  ///< Count from `base`.
  Array<U> values;
  int base = 0;

  [[nodiscard]] CsrEntries<U> entries() const {
    return {starts.data, indices.data, values.data, base};
  }
  /// A matrix that shares this one's pattern.
  template <class Other>
  [[nodiscard]] Csr<Other> with(Array<Other> other) const {
    return {rows, columns, starts, indices, std::move(other), base};
  }
};

template <class D>
STARLING_ANYWHERE bool is_nought(D value) {
  return size_of_entry(value) == 0;
}

template <class Executor, class U>
Array<U> filled_array(Executor& on, Index size, U value) {
  Array<U> array = on.template array<U>(size);
  U* const entries = array.data;
  on.for_each(size, [=] STARLING_ANYWHERE(Index i) { entries[i] = value; });
  return array;
}

template <class Executor, class U>
Array<U> array_from_host(Executor& on, const std::vector<U>& entries) {
  Array<U> array = on.template array<U>(std::ssize(entries));
  on.copy(entries.data(), array.data, array.size * Index{sizeof(U)});
  return array;
}

template <class Executor, class U>
std::vector<U> entries_on_host(Executor& on, const Array<U>& array) {
  std::vector<U> entries(array.size);
  on.copy(array.data, entries.data(), array.size * Index{sizeof(U)});
  return entries;
}

/// With room for its entries, of which `lengths` has the number in each row, and one more place.
/// It has no rows if they would be over `most`.
template <class U, class Executor>
Csr<U> csr_with_lengths(Executor& on, const Array<std::int32_t>& lengths, Index columns,
                        Index most = Csr<U>::most_entries) {
  const Index entries = on.scan(lengths);
  if (entries > std::min(most, Csr<U>::most_entries)) return {};
  return {lengths.size - 1, columns, lengths, on.template array<std::int32_t>(entries),
          on.template array<U>(entries)};
}

/// Row i has a 1 in the column `targets[i]`, unless that is negative.
template <class Executor>
Csr<double> selection_matrix(Executor& on, const Array<std::int32_t>& targets, Index columns) {
  const auto lengths = on.template array<std::int32_t>(targets.size + 1);
  const std::int32_t* const target = targets.data;
  std::int32_t* const starts = lengths.data;
  on.for_each(targets.size, [=] STARLING_ANYWHERE(Index i) { starts[i] = target[i] >= 0 ? 1 : 0; });
  Csr<double> selection = csr_with_lengths<double>(on, lengths, columns);
  std::int32_t* const indices = selection.indices.data;
  double* const values = selection.values.data;
  on.for_each(targets.size, [=] STARLING_ANYWHERE(Index i) {
    if (target[i] < 0) return;
    indices[starts[i]] = target[i];
    values[starts[i]] = 1;
  });
  return selection;
}

}  // namespace starling::codelets
