// Loops, sums and sparse products on a team of threads. No result depends on their number.
#pragma once

#include <atomic>
#include <cstring>
#include <numeric>

#include "codelets/multigrid/arrays.hpp"
#include "runtime/tasks/team.hpp"

namespace starling::codelets {

class HostExecutor {
 public:
  static constexpr bool is_host = true;

  /// `team` may be null.
  explicit HostExecutor(runtime::Team* team) : team_(team) {}

  /// Of unknown contents.
  template <class U>
  [[nodiscard]] Array<U> array(Index size) const {
    const auto memory = runtime::allocate_zeros(size * Index{sizeof(U)});
    return {reinterpret_cast<U*>(memory.get()), size, memory};
  }

  /// Between the executor's memory and the host's.
  static void copy(const void* source, void* target, Index bytes) {
    if (bytes > 0) std::memcpy(target, source, bytes);
  }

  template <class Body>
  void for_each(Index count, Body body) {
    share(count, [&](Index first, Index end) {
      for (Index i = first; i < end; ++i) body(i);
    });
  }

  /// Calls `body(row, place)`.
  template <class U, class Body>
  void for_each_entry(const Csr<U>& a, Body body) {
    for_each(a.rows, [&, rows = a.entries()](Index i) {
      for (int at = rows.begin(i), end = rows.end(i); at < end; ++at) body(i, at);
    });
  }

  /// Runs all the tests.
  template <class Test>
  bool any(Index count, Test test) {
    std::atomic<bool> found = false;
    share(count, [&](Index first, Index end) {
      bool found_here = false;
      for (Index i = first; i < end; ++i) found_here |= test(i);
      if (found_here) found = true;
    });
    return found;
  }

  template <class Term>
  double sum(Index count, Term term) {
    double total = 0;
    for (Index i = 0; i < count; ++i) total += term(i);
    return total;
  }

  /// No term may be negative or NaN.
  template <class Term>
  double largest(Index count, Term term) {
    double most = 0;
    for (Index i = 0; i < count; ++i) most = std::max(most, term(i));
    return most;
  }

  /// Replaces each count by the sum of those before it, and returns the last such sum. If that does
  /// not fit 32 bits, the array is of no use.
  static Index scan(const Array<std::int32_t>& counts) {
    Index total = 0;
    for (Index i = 0; i + 1 < counts.size; ++i)
      total += std::exchange(counts.data[i], static_cast<std::int32_t>(total));
    counts.data[counts.size - 1] = static_cast<std::int32_t>(total);
    return total;
  }

  /// In Gustavson's way: it counts each row's entries, and then adds up their terms. A's zeros add
  /// none. It has no rows if it would have more entries than `most`.
  template <class D>
  Csr<D> product(const Csr<D>& a, const Csr<D>& b, Index most) {
    const auto for_each_term = [left = a.entries(), right = b.entries()](Index i, auto visit) {
      for (int at = left.begin(i), end = left.end(i); at < end; ++at) {
        const D factor = left.values[at];
        if (is_nought(factor)) continue;
        const int inner = left.column(at);
        for (int k = right.begin(inner), last = right.end(inner); k < last; ++k)
          visit(right.indices[k], factor, right.values[k]);
      }
    };
    const auto lengths = array<std::int32_t>(a.rows + 1);
    std::atomic<bool> is_too_full = false;
    share(a.rows, [&](Index first, Index end) {
      std::vector<std::int32_t> last_row(b.columns, -1);
      Index entries = 0;
      for (auto i = static_cast<std::int32_t>(first); i < end && entries <= most; ++i) {
        std::int32_t length = 0;
        for_each_term(i, [&](int j, const D& /*left*/, const D& /*right*/) {
          length += static_cast<int>(std::exchange(last_row[j], i) != i);
        });
        entries += lengths.data[i] = length;
      }
      if (entries > most) is_too_full = true;
    });
    if (is_too_full) return {};

    Csr<D> c = csr_with_lengths<D>(*this, lengths, b.columns, most);
    share(c.rows, [&, indices = c.indices.data, values = c.values.data](Index first, Index end) {
      std::vector<std::int32_t> places(b.columns, -1);  // Where each column was last put.
      for (Index i = first; i < end; ++i) {
        const std::int32_t start = c.starts.data[i];
        std::int32_t next = start;
        for_each_term(i, [&](int j, const D& left, const D& right) {
          if (const std::int32_t place = places[j]; place >= start) {
            values[place] = values[place] + left * right;
          } else {
            indices[next] = j;
            values[next] = left * right;
            places[j] = next++;
          }
        });
      }
    });
    return c;
  }

  /// Its rows are sorted.
  template <class D>
  Csr<D> adjoint(const Csr<D>& a) {
    const CsrEntries<D> given = a.entries();
    const auto lengths = filled_array(*this, a.columns + 1, std::int32_t{0});
    for (Index at = 0; at < a.values.size; ++at) ++lengths.data[given.column(at)];
    Csr<D> result = csr_with_lengths<D>(*this, lengths, a.rows);
    std::vector next(lengths.data, lengths.data + a.columns);
    for (std::int32_t i = 0; i < a.rows; ++i) {
      for (int at = given.begin(i), end = given.end(i); at < end; ++at) {
        const int place = next[given.column(at)]++;
        result.indices.data[place] = i;
        result.values.data[place] = conjugate(given.values[at]);
      }
    }
    return result;
  }

 private:
  /// Calls `body(first, end)` for runs of the items, side by side.
  template <class Body>
  void share(Index count, Body body) {
    constexpr Index worth_a_thread = 2000;
    const int threads =
        team_ != nullptr ? narrow(std::clamp<Index>(count / worth_a_thread, 1, team_->size())) : 1;
    if (threads == 1) return body(Index{0}, count);
    team_->run(threads, [&](const runtime::Member& member) {
      body(count * member.rank / threads, count * (member.rank + 1) / threads);
    });
  }

  runtime::Team* team_;
};

}  // namespace starling::codelets
