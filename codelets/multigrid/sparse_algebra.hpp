// Sparse matrices in host memory that are made from others. Their rows are not sorted.
#pragma once

#include <atomic>
#include <numeric>
#include <optional>

#include <starling/io.hpp>

#include "codelets/support/codelet.hpp"
#include "runtime/tasks/team.hpp"

namespace starling::codelets {

using runtime::Team;

/// How many threads are worth waking for so many rows.
inline int threads_for(const Team* team, Index rows) {
  return team != nullptr ? narrow(std::clamp<Index>(rows / 2000, 1, team->size())) : 1;
}

/// Calls `body(part, first, end)` for `threads_for` runs of rows, side by side.
template <class Body>
void share_rows(Team* team, Index rows, Body body) {
  const int threads = threads_for(team, rows);
  if (threads == 1) return body(0, Index{0}, rows);
  team->run(threads, [&](const runtime::Member& member) {
    body(member.rank, rows * member.rank / threads, rows * (member.rank + 1) / threads);
  });
}

template <class Body>
void for_each_row(Team* team, Index rows, Body body) {
  share_rows(team, rows, [&](int /*part*/, Index first, Index end) {
    for (Index row = first; row < end; ++row) body(row);
  });
}

template <class T, class Visit>
void for_each_in_row(const SparseData<T>& a, Index row, Visit visit) {
  const std::int32_t* const columns = a.column_index.data();
  const T* const values = a.values.data();
  const Index end = a.row_start[row + 1];
  for (Index at = a.row_start[row]; at < end; ++at) visit(columns[at], values[at]);
}

/// Adds up the terms of one row after another, in Gustavson's way.
template <class T>
class RowAccumulator {
 public:
  explicit RowAccumulator(Index columns) : place_(columns, unused) {}

  void add(std::int32_t column, T value) {
    std::int32_t& place = place_[column];
    if (place != unused) {
      terms_[place].second += value;
      return;
    }
    place = static_cast<std::int32_t>(terms_.size());
    terms_.emplace_back(column, value);
  }

  void move_row_to(SparseData<T>& a) {
    for (const auto& [column, value] : terms_) {
      place_[column] = unused;
      a.column_index.push_back(column);
      a.values.push_back(value);
    }
    a.row_start.push_back(std::ssize(a.values));
    terms_.clear();
  }

 private:
  static constexpr std::int32_t unused = -1;

  std::vector<std::int32_t> place_;  // Of each column among the terms.
  std::vector<std::pair<std::int32_t, T>> terms_;
};

/// `fill(row, add)` calls `add(column, value)` for the row's terms. Those in one column add up. The
/// result does not depend on the number of threads. It has no rows if it would have more entries
/// than `most`.
template <class T, class Fill>
SparseData<T> make_by_rows(Team* team, Index rows, Index columns, Fill fill,
                           Index most = std::numeric_limits<Index>::max()) {
  std::atomic<Index> entries = 0;
  std::vector<SparseData<T>> parts(threads_for(team, rows));
  share_rows(team, rows, [&](int which, Index first, Index end) {
    SparseData<T> part{rows, columns};
    RowAccumulator<T> sums(columns);
    Index counted = 0;
    for (Index row = first; row < end; ++row) {
      fill(row, [&](std::int32_t column, T value) { sums.add(column, value); });
      sums.move_row_to(part);
      const Index made = part.row_start.back();
      if (row - first == (end - first) / 16) {
        // Growing would touch the memory twice. The first part goes on to take the others.
        const Index expected = std::min(20 * made * (which == 0 ? std::ssize(parts) : 1), most);
        part.column_index.reserve(expected);
        part.values.reserve(expected);
      }
      constexpr Index between_counts = 1 << 16;
      if (made < counted + between_counts && row + 1 < end) continue;
      if ((entries += made - std::exchange(counted, made)) > most) return;
    }
    parts[which] = std::move(part);
  });
  if (entries > most) return {};

  SparseData<T> whole = std::move(parts.front());
  for (SparseData<T>& each : std::span(parts).subspan(1)) {
    const SparseData<T> part = std::move(each);
    for (const Index end : std::span(part.row_start).subspan(1))
      whole.row_start.push_back(std::ssize(whole.values) + end);
    whole.column_index.insert(whole.column_index.end(), part.column_index.begin(),
                              part.column_index.end());
    whole.values.insert(whole.values.end(), part.values.begin(), part.values.end());
  }
  return whole;
}

/// Nothing if it has more entries than `most`. A must have rows.
template <Scalar T>
std::optional<SparseData<T>> product_of(Team* team, const SparseData<T>& a, const SparseData<T>& b,
                                        Index most) {
  const auto fill = [&](Index row, auto add) {
    for_each_in_row(a, row, [&](Index inner, T left) {
      for_each_in_row(b, inner, [&](std::int32_t j, T right) { add(j, times(left, right)); });
    });
  };
  SparseData<T> product = make_by_rows<T>(team, a.rows, b.columns, fill, most);
  return product.rows > 0 ? std::optional(std::move(product)) : std::nullopt;
}

template <Scalar T>
SparseData<T> adjoint_of(const SparseData<T>& a) {
  SparseData<T> adjoint{a.columns, a.rows, std::vector<std::int64_t>(a.columns + 1),
                        std::vector<std::int32_t>(a.values.size()),
                        std::vector<T>(a.values.size())};
  for (const Index column : a.column_index) ++adjoint.row_start[column + 1];
  std::partial_sum(adjoint.row_start.begin(), adjoint.row_start.end(), adjoint.row_start.begin());
  std::vector<std::int64_t> next = adjoint.row_start;
  for (std::int32_t row = 0; row < a.rows; ++row) {
    for_each_in_row(a, row, [&](Index column, T value) {
      adjoint.column_index[next[column]] = row;
      adjoint.values[next[column]++] = conjugated(value);
    });
  }
  return adjoint;
}

}  // namespace starling::codelets
