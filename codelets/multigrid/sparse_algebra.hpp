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

template <class T, class Visit>
void for_each_in_row(const SparseData<T>& a, Index row, Visit visit) {
  for (Index at = a.row_start[row]; at < a.row_start[row + 1]; ++at)
    visit(a.column_index[at], a.values[at]);
}

/// `fill(row, add)` calls `add(column, value)` for the row's terms. Those in one column add up. The
/// result does not depend on the number of threads. It has no rows if it would have more entries
/// than `most`.
template <class T, class Fill>
SparseData<T> make_by_rows(Team* team, Index rows, Index columns, Fill fill,
                           Index most = std::numeric_limits<Index>::max()) {
  constexpr Index between_counts = 1 << 16;
  std::atomic<Index> entries = 0;
  std::vector<SparseData<T>> parts(threads_for(team, rows));
  share_rows(team, rows, [&](int which, Index first, Index end) {
    SparseData<T> part;
    std::vector<Index> place(columns, -1);  // Of each column's latest entry.
    Index counted = 0;
    for (Index row = first; row < end; ++row) {
      const Index start = part.row_start.back();
      fill(row, [&](std::int32_t column, T value) {
        if (place[column] >= start) {
          part.values[place[column]] += value;
          return;
        }
        place[column] = std::ssize(part.values);
        part.column_index.push_back(column);
        part.values.push_back(value);
      });
      const Index made = part.row_start.emplace_back(std::ssize(part.values));
      if (made < counted + between_counts && row + 1 < end) continue;
      if ((entries += made - std::exchange(counted, made)) > most) return;
    }
    parts[which] = std::move(part);
  });
  if (entries > most) return {};

  SparseData<T> whole{rows, columns};
  whole.column_index.reserve(entries);
  whole.values.reserve(entries);
  for (SparseData<T>& each : parts) {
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
T conjugated(T value) {
  if constexpr (is_complex<T>) value = std::conj(value);
  return value;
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
