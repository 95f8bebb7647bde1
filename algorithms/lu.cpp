#include "algorithms/lu.hpp"

#include "codelets/factor_panel.hpp"
#include "codelets/swap_rows.hpp"
#include "codelets/update_column.hpp"

namespace starling::algorithms {
namespace {

template <Scalar T>
class Factorization {
 public:
  Factorization(Graph& graph, const TiledMatrix<T>& a, std::span<const Tile<Pivot>> pivots,
                const LuSchedule& schedule)
      : graph_(graph),
        a_(a),
        pivots_(pivots),
        schedule_(schedule),
        next_panel_(a.block_columns()) {}

  void run() {
    const Index panels = std::ssize(pivots_);
    for (Index k = 0; k < panels; ++k) {
      factor_panel(k);
      const Index present = columns_present(k);
      for (Index j = k + 1; j < present; ++j) update_column(k, j);
      // Exchanges in L must wait for every update that needs it as it was.
      if (k + 1 == panels || (schedule_.swap_at_home && present == a_.block_columns())) {
        for (Index j = 0; j < k; ++j) swap_left(k, j);
      }
    }
    if (schedule_.result == Result::stays) return;
    for (const Tile<T>& column : a_.tiles()) graph_.send_home(column);
  }

 private:
  void factor_panel(Index k) {
    codelets::factor_panel(graph_, hints(k, k), below_diagonal(k, k), pivots_[k]);
    next_panel_[k] = k + 1;
    graph_.send_home(pivots_[k]);
    if (schedule_.swap_at_home) graph_.send_home(a_.column(k));
  }

  /// Applies to column j the panels up to k that it has not had.
  void update_column(Index k, Index j) {
    for (Index& i = next_panel_[j]; i <= k; ++i) {
      Hints how = hints(i, j);
      if (i == 0) how.after = pivots_[k].data.get();
      codelets::update_column(graph_, how, below_diagonal(i, i), pivots_[i], below_diagonal(i, j));
    }
  }

  /// Makes in the finished column j the exchanges up to panel k that it has not had.
  void swap_left(Index k, Index j) {
    const Index first = std::exchange(next_panel_[j], k + 1);
    const Hints how{.placement = schedule_.swap_at_home ? Placement::cpu : Placement::automatic};
    codelets::swap_rows(graph_, how, pivots_.subspan(first, k + 1 - first),
                        below_diagonal(first, j));
  }

  /// Column j, from the first row of panel k down.
  [[nodiscard]] Tile<T> below_diagonal(Index k, Index j) const {
    return a_.column(j).rows_from(a_.column_cuts()[k].first);
  }

  /// For panel k's work on column j. The further left a column, the sooner the critical path needs
  /// it. But the cores can start on a finished column only once its last update has run, so with
  /// `swap_at_home` the earlier panel goes first.
  [[nodiscard]] Hints hints(Index k, Index j) const {
    const bool urgent = j <= k + 1;
    const Index rank = schedule_.swap_at_home && j > k + 2 ? a_.block_columns() + k : j;
    return {.priority = narrow(2 * a_.block_columns() - rank),
            .lane = urgent ? Lane::urgent : Lane::bulk};
  }

  [[nodiscard]] Index columns_present(Index k) const {
    const double arrived = 2 + real_of(k + 1) * std::max(schedule_.arrivals_per_panel, 1.0);
    const bool all = k + 1 == std::ssize(pivots_) || arrived >= real_of(a_.block_columns());
    return all ? a_.block_columns() : static_cast<Index>(arrived);
  }

  Graph& graph_;
  const TiledMatrix<T>& a_;
  std::span<const Tile<Pivot>> pivots_;
  LuSchedule schedule_;
  std::vector<Index> next_panel_;  // For each column, the first panel that it has not had.
};

}  // namespace

template <Scalar T>
void lu(Graph& graph, const TiledMatrix<T>& a, std::span<const Tile<Pivot>> pivots,
        const LuSchedule& schedule) {
  Factorization<T>(graph, a, pivots, schedule).run();
}

#define INSTANTIATE(T) template decltype(lu<T>) lu<T>;
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling::algorithms
