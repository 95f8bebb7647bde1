// LU's steps as tasks: how wide they are, how urgent, where they run, and on which columns.
#pragma once

#include "algorithms/dense/column_traffic.hpp"
#include "algorithms/dense/lu.hpp"
#include "codelets/lu/factor_panel.hpp"
#include "codelets/lu/pivot_records.hpp"
#include "codelets/lu/swap_rows.hpp"
#include "codelets/lu/update_column.hpp"

namespace starling::algorithms {

template <Scalar T>
class LuSteps {
 public:
  LuSteps(Graph& graph, const TiledMatrix<T>& a, std::span<const Tile<Pivot>> pivots,
          const LuSchedule& schedule)
      : graph_(graph), a_(a), pivots_(pivots), schedule_(schedule), next_swap_(pivots.size()) {}

  void factor_panel(Index k) {
    codelets::factor_panel(graph_, hints(k, k, schedule_.step(k).panel), below(k, k, k + 1)[0],
                           pivots_[k], schedule_.pivoting);
    next_swap_[k] = k + 1;
    graph_.send_home(pivots_[k]);
    traffic_.advance(k, pivots_);
  }

  /// Returns the end of the columns that are ready for panel k. The next panel's is always one.
  Index admit_columns(Index k) {
    catch_up(k, std::min(std::max(schedule_.step(k).present, k + 2), a_.block_columns()));
    return present_;
  }

  /// Applies panel k to the columns from `first` up to `end`, but not before `after` is written.
  void update(Index k, Index first, Index end, const Tile<Pivot>* after = nullptr) {
    const Index stride = schedule_.owners;  // A task takes the columns of one owner.
    const Index width =
        stride * std::clamp<Index>(divide_up(end - first, stride) / schedule_.workers, 1,
                                   schedule_.widest_task);
    const Tile<Pivot> exchanges =
        schedule_.pivoting == Pivoting::partial ? pivots_[k] : Tile<Pivot>{};
    for (Index left = first; left < end; left += width) {
      for (Index j = left; j < std::min(left + stride, end); ++j) {
        Hints how = hints(k, j, schedule_.updates);
        if (after != nullptr) how.after = after->data.get();
        codelets::update_columns<T>(graph_, how, below(k, k, k + 1)[0], exchanges,
                                    below(k, j, std::min(left + width, end), stride),
                                    schedule_.updates_by_halves);
      }
    }
  }

  void done_with_panel(Index k) { graph_.done_with(a_.column(k)); }

  /// Exchanges in L must wait for every update that needs it as it was.
  [[nodiscard]] bool swaps_are_due(Index k) const {
    return present_ == a_.block_columns() && (k + 1) % schedule_.swap_period == 0;
  }

  /// Makes in these finished columns the exchanges up to panel k that they have not had.
  void swap_left(Index k, Index first, Index end) {
    if (schedule_.pivoting == Pivoting::none) return;
    const bool joins = schedule_.swaps == Placement::gpu && schedule_.resident == LuSchedule::all &&
                       schedule_.owners == 1;
    const Index widest = joins ? schedule_.widest_task : 1;
    for (Index j = first, last = j; j < end; j = last) {
      const Index from = next_swap_[j];
      do {
        next_swap_[last++] = std::max(from, k + 1);
      } while (last - j < widest && last < end && next_swap_[last] == from);
      if (from > k) continue;
      codelets::swap_rows<T>(graph_,
                             {.placement = schedule_.swaps,
                              .locality_group = owner_of(j),
                              .rows_above_are_final = sends_early()},
                             pivots_.subspan(from, k + 1 - from), below(from, j, last));
    }
  }

  /// After the last panel, a wide matrix may have columns that there was no room for.
  void finish() {
    const Index panels = std::ssize(pivots_);
    const Index columns = a_.block_columns();
    while (present_ < columns)
      catch_up(panels, present_ + std::min(schedule_.resident, columns - present_));
    swap_left(panels - 1, 0, panels - 1);
    check_beyond_square();
    deliver(graph_, a_.tiles(), schedule_.result);
  }

 private:
  /// Elimination carries a NaN or an infinity down its column and along its row, and a pivot search
  /// brings it to the diagonal.
  void check_beyond_square() {
    const bool is_unpivoted_and_tall =
        a_.rows() > a_.columns() && schedule_.pivoting == Pivoting::none;
    if (a_.rows() >= a_.columns() && !is_unpivoted_and_tall) return;
    const Index last = std::ssize(pivots_) - 1;
    for (Index j = last; j < a_.block_columns(); ++j) {
      const Index first_row = j == last ? a_.column_cuts()[j].first : a_.rows() - 1;
      codelets::note_non_finite(graph_, {.placement = schedule_.swaps},
                                a_.column(j).rows_from(first_row), pivots_[last]);
    }
    graph_.send_home(pivots_[last]);
  }

  /// Left-looking: the columns up to `end` join, and get the panels before k.
  void catch_up(Index k, Index end) {
    const bool is_last_use = end == a_.block_columns() && schedule_.swaps == Placement::cpu;
    for (Index i = 0; i < k && present_ < end; ++i) {
      // The plan expects them on the GPU no sooner than the latest panel is done.
      update(i, present_, end, i == 0 ? &pivots_[std::min(k, std::ssize(pivots_) - 1)] : nullptr);
      if (is_last_use) swap_left(k - 1, i, i + 1);
      traffic_.pass(i, present_, end);
    }
    present_ = std::max(present_, end);
  }

  /// Columns from the first row of panel k down.
  [[nodiscard]] std::vector<Tile<T>> below(Index k, Index first, Index end,
                                           Index stride = 1) const {
    std::vector<Tile<T>> parts;
    for (Index j = first; j < end; j += stride)
      parts.push_back(a_.column(j).rows_from(a_.column_cuts()[k].first));
    return parts;
  }

  /// For panel k's work on column j. The further left a column, the sooner the critical path needs
  /// it.
  [[nodiscard]] Hints hints(Index k, Index j, Placement placement) const {
    return {.priority = narrow(a_.block_columns() - j),
            .lane = j <= k + 1 ? Lane::urgent : Lane::bulk,
            .placement = placement,
            .locality_group = owner_of(j),
            .rows_above_are_final = sends_early()};
  }

  [[nodiscard]] Index owner_of(Index j) const {
    return schedule_.owners > 1 ? j % schedule_.owners : -1;
  }
  [[nodiscard]] bool sends_early() const { return schedule_.result == Result::goes_home; }

  Graph& graph_;
  const TiledMatrix<T>& a_;
  std::span<const Tile<Pivot>> pivots_;
  const LuSchedule& schedule_;
  ColumnTraffic<T> traffic_{graph_, a_, schedule_.resident};
  Index present_ = 1;
  std::vector<Index> next_swap_;  // For each finished column, the first panel that it has not had.
};

}  // namespace starling::algorithms
