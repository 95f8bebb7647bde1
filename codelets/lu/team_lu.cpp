// Recursive LU, down to strips of a few columns. Each member keeps one slab of rows, which stays in
// its cache; only exchanges and triangular solves cross slabs, and those are shared out by columns.
// GEMM bounds the speed for tall slabs, and the barrier in each column's search for short ones.
#include "codelets/lu/team_lu.hpp"

#include <algorithm>
#include <array>

#include "codelets/support/blas.hpp"
#include "codelets/support/column_loops.hpp"

namespace starling::codelets {
namespace {

using runtime::Member;

// Slabs and halves begin at multiples of this, so one member holds a strip's diagonal block.
constexpr Index strip_width = 16;
// So many rows of a strip stay in the first-level cache.
constexpr Index strip_piece_rows = 256;
// With less, a member saves less than its barriers and its waking cost.
constexpr Index least_slab_rows = 128;
constexpr Index least_slab_entries = 4096;
// BLAS solves for fewer columns no faster.
constexpr Index columns_solved_together = 4;

/// Of rows or of columns, without `end`.
struct Interval {
  Index begin = 0;
  Index end = 0;

  [[nodiscard]] Index size() const { return end - begin; }
  [[nodiscard]] bool contains(Index index) const { return begin <= index && index < end; }
  [[nodiscard]] Interval from(Index index) const { return {std::clamp(index, begin, end), end}; }
  [[nodiscard]] Interval first(Index count) const { return {begin, std::min(begin + count, end)}; }

  [[nodiscard]] Interval share(const Member& member, Index multiple) const {
    const auto bound = [&](int rank) {
      return std::min(begin + divide_up(size(), multiple) * rank / member.count * multiple, end);
    };
    return {bound(member.rank), bound(member.rank + 1)};
  }
};

template <class T>
using StripRow = std::array<T, strip_width>;

/// What a member publishes in the search for one pivot.
template <class T>
struct alignas(runtime::unshared_alignment) PivotOffer {
  std::int64_t size = -1;  // Stays negative for a member that has no rows left.
  Index row = 0;
  StripRow<T> candidate;
  StripRow<T> diagonal;  // From the member that holds the row that the pivot displaces.
};

/// One member's part. Between two barriers it writes either its own rows or its share of columns.
template <Scalar T>
class SlabFactorization {
 public:
  /// `offers` has two for each member.
  SlabFactorization(Member& member, View<T> a, int* pivots, PivotOffer<T>* offers)
      : member_(member),
        a_(a),
        pivots_(pivots),
        offers_(offers),
        slab_(Interval{0, a.rows}.share(member, strip_width)) {}

  void run() {
    const Interval steps{0, std::min(a_.rows, a_.columns)};
    factor(steps);
    solve_for_upper(steps, {steps.end, a_.columns});
  }

 private:
  /// Needs only the member's own rows to be up to date, and ends with a barrier.
  void factor(Interval columns) {
    if (columns.size() > strip_width) {
      const Interval left = columns.first(round_up(columns.size() / 2, strip_width));
      const Interval right = columns.from(left.end);
      factor(left);
      solve_for_upper(left, right);
      member_.barrier();
      update_slab(left, right);
      factor(right);
      exchange_rows(right, left.share(member_, 1));
    } else if (pivots_) {
      factor_strip(columns);
    } else {
      factor_strip_without_pivoting(columns);
    }
    member_.barrier();
  }

  void exchange_rows(Interval steps, Interval columns) {
    if (!pivots_) return;
    for (Index j = columns.begin; j < columns.end; ++j) {
      for (Index i = steps.begin; i < steps.end; ++i) std::swap(a_(i, j), a_(pivots_[i] - 1, j));
    }
  }

  void solve_for_upper(Interval steps, Interval columns) {
    const Interval own = columns.share(member_, columns_solved_together);
    if (own.size() == 0) return;
    exchange_rows(steps, own);
    Blas<T>::trsm(lu_factor(Triangle::lower), T{1}, block(steps, steps), block(steps, own));
  }

  void update_slab(Interval steps, Interval columns) {
    const Interval rows = slab_.from(steps.end);
    if (rows.size() == 0) return;
    Blas<T>::gemm(Operation::none, Operation::none, T{-1}, block(rows, steps),
                  block(steps, columns), T{1}, block(rows, columns));
  }

  /// In Crout's order, which writes a column once where updates of rank 1 would at every step.
  /// Each member works out the strip's U for itself, so that one barrier serves a column.
  void factor_strip(Interval strip) {
    std::array<StripRow<T>, strip_width> upper{};  // By columns.
    for (Index j = strip.begin; j < strip.end; ++j) {
      const Index step = j - strip.begin;
      // A member may publish for the next column while others still read about this one.
      PivotOffer<T>* offers = offers_ + j % 2 * member_.count;
      offers[member_.rank] = update_and_search(strip, j, upper[step].data());
      member_.barrier();

      const PivotOffer<T>& best = *std::max_element(
          offers, offers + member_.count,
          [](const auto& one, const auto& other) { return one.size < other.size; });
      StripRow<T> row = best.candidate;
      for (Index later = step + 1; later < strip.size(); ++later) {
        for (Index k = 0; k < step; ++k) row[later] -= times(row[k], upper[later][k]);
        upper[later][step] = row[later];
      }
      if (slab_.contains(best.row)) {
        const auto has_rows = [](const PivotOffer<T>& offer) { return offer.size >= 0; };
        write_row(best.row, strip,
                  std::find_if(offers, offers + member_.count, has_rows)->diagonal);
      }
      if (slab_.contains(j)) {
        write_row(j, strip, row);
        pivots_[j] = narrow(best.row + 1);
      }
      const Interval below = slab_.from(j + 1);
      divide_by_pivot(&a_(0, j) + below.begin, below.size(), row[step]);
    }
  }

  /// Brings the member's rows of column `j` up to date, and offers the first of the largest.
  PivotOffer<T> update_and_search(Interval strip, Index j, const T* upper) {
    PivotOffer<T> offer{};
    for (Interval rest = slab_.from(j); rest.size() > 0;
         rest = rest.from(rest.begin + strip_piece_rows)) {
      const Interval rows = rest.first(strip_piece_rows);
      subtract_columns(block(rows, {strip.begin, j}), upper, &a_(rows.begin, j));
      const std::int64_t size = largest_pivot_size(&a_(rows.begin, j), rows.size());
      if (size > offer.size) {
        offer.size = size;
        offer.row = rows.begin;
      }
    }
    if (offer.size < 0) return offer;
    // The search is bounded since the sum of two NaNs need not have the same bits each time.
    while (offer.row + 1 < slab_.end && pivot_size(a_(offer.row, j)) < offer.size) ++offer.row;
    read_row(offer.row, strip, offer.candidate);
    if (slab_.contains(j)) read_row(j, strip, offer.diagonal);
    return offer;
  }

  void factor_strip_without_pivoting(Interval strip) {
    if (slab_.contains(strip.begin)) {
      for (Index k = strip.begin; k < strip.end; ++k) {
        const Interval below = strip.from(k + 1);
        divide_by_pivot(&a_(k, k) + 1, below.size(), a_(k, k));
        for (Index j = below.begin; j < below.end; ++j) {
          subtract_columns(block(below, {k, k + 1}), &a_(k, j), &a_(below.begin, j));
        }
      }
    }
    member_.barrier();
    for (Interval rest = slab_.from(strip.end); rest.size() > 0;
         rest = rest.from(rest.begin + strip_piece_rows)) {
      const Interval rows = rest.first(strip_piece_rows);
      for (Index j = strip.begin; j < strip.end; ++j) {
        subtract_columns(block(rows, {strip.begin, j}), &a_(strip.begin, j), &a_(rows.begin, j));
        divide_by_pivot(&a_(rows.begin, j), rows.size(), a_(j, j));
      }
    }
  }

  void read_row(Index i, Interval strip, StripRow<T>& row) const {
    for (Index k = 0; k < strip.size(); ++k) row[k] = a_(i, strip.begin + k);
  }

  void write_row(Index i, Interval strip, const StripRow<T>& row) {
    for (Index k = 0; k < strip.size(); ++k) a_(i, strip.begin + k) = row[k];
  }

  [[nodiscard]] View<T> block(Interval rows, Interval columns) const {
    return a_.block(rows.begin, columns.begin, rows.size(), columns.size());
  }

  Member& member_;
  View<T> a_;
  int* pivots_;
  PivotOffer<T>* offers_;
  Interval slab_;
};

}  // namespace

template <Scalar T>
void factor_with_team(runtime::Team* team, View<T> a, int* pivots) {
  if (a.rows == 0 || a.columns == 0) return;
  const Index useful = std::min(a.rows / least_slab_rows, a.rows * a.columns / least_slab_entries);
  const int members = narrow(std::clamp<Index>(useful, 1, team ? team->size() : 1));
  std::vector<PivotOffer<T>> offers(pivots ? 2 * members : 0);
  const auto body = [&](Member& member) {
    SlabFactorization<T>(member, a, pivots, offers.data()).run();
  };
  if (members == 1) {  // Need not wait for its turn.
    Member alone;
    body(alone);
  } else {
    team->run(members, body);
  }
}

#define INSTANTIATE(T) template void factor_with_team(runtime::Team*, View<T>, int*);
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling::codelets
