// The kinds of `Factors`. Each keeps references to its constructor's arguments, all but the numbers
// and flags.
#pragma once

#include "algorithms/dense/cholesky.hpp"
#include "algorithms/dense/gmres.hpp"
#include "algorithms/dense/lu_solve.hpp"
#include "algorithms/dense/pivot_decay.hpp"
#include "api/dense/lu_state.hpp"
#include "api/solve/factors.hpp"
#include "api/solve/ranks.hpp"
#include "api/solve/sparse_factorization.hpp"
#include "api/solve/tiled_system_matrix.hpp"
#include "codelets/lu/team_lu.hpp"
#include "codelets/support/blas.hpp"
#include "planning/cholesky_plan.hpp"
#include "planning/lu_plan.hpp"

namespace starling::api {

/// Factors in the precision of `U`.
template <Scalar T, Scalar U>
class FactorsIn : public Factors<T> {
 public:
  void solve(Operation operation, View<Double<T>> b) final {
    if constexpr (std::same_as<U, Double<T>>) {
      solve_in_place(operation, b);
    } else {  // A residual may lie below the range of single precision.
      std::vector<U> room(b.rows * b.columns);
      const View<U> y = view(room, b.rows, b.columns);
      std::vector<double> scales;
      for (Index j = 0; j < b.columns; ++j) {
        scales.push_back(
            algorithms::scale_for(algorithms::largest_of<Double<T>>(std::span(&b(0, j), b.rows))));
        for (Index i = 0; i < b.rows; ++i) y(i, j) = static_cast<U>(scales[j] * b(i, j));
      }
      solve_in_place(operation, y);
      for (Index j = 0; j < b.columns; ++j) {
        for (Index i = 0; i < b.rows; ++i) b(i, j) = Double<T>{y(i, j)} / scales[j];
      }
    }
  }

 private:
  virtual void solve_in_place(Operation operation, View<U> b) = 0;
};

template <Scalar T, Scalar U = T>
class LuOfCopy final : public FactorsIn<T, U> {
 public:
  /// If it `may_give_up`, it does so once the pivots show that refinement would not converge.
  LuOfCopy(runtime::Graph& graph, const Planner& planner, Index n, const LuPlan& plan,
           bool copies_on_gpu, bool may_give_up = false)
      : graph_(graph),
        planner_(planner),
        n_(n),
        plan_(plan),
        copies_on_gpu_(copies_on_gpu),
        may_give_up_(may_give_up) {}

  Index factor(SystemMatrix<T>& a, const Scaling& scaling, double shift) override {
    make_room();
    a.copy_scaled(scaling, shift, &*columns_);
    LuState<U> state(Shape{n_, n_}, plan_.schedule.pivoting);
    state.width = plan_.width;
    const auto pivots = state.pivot_tiles();
    bool gave_up = false;
    algorithms::LuSchedule schedule = plan_.schedule;
    if (may_give_up_)
      schedule.gives_up = [&](Index k) {
        return gave_up = is_hopeless(k, *pivots, *state.records);
      };
    graph_.go_on_with(plan_.policy);
    algorithms::lu(graph_, *columns_, pivots->tiles(), schedule);
    graph_.wait();
    if (gave_up) return Factors<T>::given_up;
    if (room_.memory) cut_room();  // The old tiles return there as they go.
    order_ = RowOrder::tile_for(state.settled().pivots);
    return state.info;
  }

 private:
  /// A copy whose home is on the GPU is within reach of the calling thread.
  void make_room() {
    columns_.reset();
    const bool stays = plan_.policy.direct || plan_.stays_on_gpu();
    const Index bytes = ld_ * n_ * Index{sizeof(U)};
    if (!room_.memory && copies_on_gpu_ && stays && planner_.may_drive_gpu_directly() &&
        may_hold_on_gpu(planner_, real_of(bytes)))
      room_ = graph_.lend_on_gpu(bytes);
    if (room_.memory) return cut_room();
    columns_ = TiledMatrix<U>::zeros(n_, n_, {.columns = plan_.width});
  }

  void cut_room() {
    columns_.emplace(view(reinterpret_cast<U*>(room_.memory.get()), n_, n_, ld_), room_.location,
                     runtime::TileShape{.columns = plan_.width});
  }

  /// Looks once, after the first panel that brings enough pivots.
  bool is_hopeless(Index k, const TiledMatrix<Pivot>& tiles, std::span<const Pivot> records) {
    const runtime::Range panel = tiles.row_cuts()[k];
    const Index needed = algorithms::pivots_for_forecast(n_);
    if (panel.first >= needed || panel.end() < needed || 2 * panel.end() > n_) return false;
    for (Index i = 0; i <= k; ++i) graph_.wait_at_home(tiles.tile(i));
    return algorithms::pivots_decay_too_fast(records.first(panel.end()), n_,
                                             plan_.schedule.updates == Placement::gpu);
  }

  void solve_in_place(Operation operation, View<U> b) override {
    const bool on_gpu = room_.memory || plan_.stays_on_gpu() || planner_.cores() == 0;
    const Index width = on_gpu ? 1024 : std::max<Index>(divide_up(b.columns, planner_.cores()), 16);
    const TiledMatrix<U> tiles(b, {}, {.columns = width});
    const auto solve = [&] {
      algorithms::lu_solve(
          graph_, operation, *columns_, order_, tiles,
          {.fused = on_gpu && is_one_task(planner_, *columns_), .result = Result::goes_home});
    };
    if (is_resident_pass(planner_, *columns_, bytes_of(b))) return graph_.run_resident(solve);
    graph_.go_on_with({.placement = on_gpu ? Placement::gpu : Placement::cpu});
    solve();
    graph_.wait();
  }

  runtime::Graph& graph_;
  const Planner& planner_;
  Index n_;
  Index ld_ = round_up(n_, 32);
  const LuPlan& plan_;
  bool copies_on_gpu_;
  bool may_give_up_;
  runtime::Tile<std::int32_t> order_;
  runtime::Scratch room_;
  std::optional<TiledMatrix<U>> columns_;
};

/// On the calling thread, for a matrix whose plan and tasks would take longer than its arithmetic.
template <Scalar T>
class SmallLuOfCopy final : public FactorsIn<T, T> {
 public:
  static constexpr Index largest = 32;

  SmallLuOfCopy(const HostMatrix<T>& a, runtime::Ledger& ledger) : a_(a), ledger_(ledger) {}

  Index factor(SystemMatrix<T>& /*a*/, const Scaling& scaling, double shift) override {
    const double began = now();
    a_.copy_scaled(scaling, shift, lu_);
    codelets::factor_with_team<T>(nullptr, lu_, pivots_.data());
    ledger_.add_work(Processor::cpu, perfmodels::flops_per_product<T> * real_of(n_ * n_ * n_) / 3,
                     now() - began);
    for (Index i = 0; i < n_; ++i) {
      if (lu_(i, i) == T{0}) return i + 1;
    }
    return 0;
  }

 private:
  void solve_in_place(Operation operation, View<T> b) override {
    const bool is_plain = operation == Operation::none;
    const auto exchange_rows = [&] {
      for (Index step = 0; step < n_; ++step) {
        const Index i = is_plain ? step : n_ - 1 - step;
        for (Index j = 0; j < b.columns; ++j) std::swap(b(i, j), b(pivots_[i] - 1, j));
      }
    };
    if (is_plain) exchange_rows();
    for (const bool is_lower : {is_plain, !is_plain}) {
      const Triangle triangle = is_lower ? Triangle::lower : Triangle::upper;
      codelets::Blas<T>::trsm(codelets::lu_factor(triangle, operation), 1, lu_, b);
    }
    if (!is_plain) exchange_rows();
  }

  const HostMatrix<T>& a_;
  runtime::Ledger& ledger_;
  Index n_ = a_.order();
  std::vector<T> entries_ = std::vector<T>(n_ * n_);
  View<T> lu_ = view(entries_, n_, n_);
  std::array<int, largest> pivots_{};
};

template <Scalar T>
class CholeskyOfCopy final : public FactorsIn<T, T> {
 public:
  CholeskyOfCopy(runtime::Graph& graph, Index n, const TiledPlan& plan)
      : graph_(graph), n_(n), plan_(plan) {}

  Index factor(SystemMatrix<T>& a, const Scaling& scaling, double shift) override {
    tiles_.reset();
    tiles_ = TiledMatrix<T>::zeros(n_, n_, {plan_.tile, plan_.tile});
    a.copy_scaled(scaling, shift, &*tiles_);
    graph_.go_on_with(plan_.policy);
    const auto records = algorithms::cholesky<T>(graph_, {*tiles_, Triangle::lower}, Result::stays);
    const Index info = algorithms::outcome_of(graph_, tiles_->row_cuts(), records).info;
    graph_.wait();
    return info;
  }

 private:
  void solve_in_place(Operation /*operation*/, View<T> b) override {
    const Index least = divide_up(b.columns * tiles_->row_cuts().count(), runtime::most_handles);
    const TiledMatrix<T> x(b, {}, {plan_.tile, std::max(plan_.tile, least)});
    graph_.go_on_with({.placement = plan_.policy.placement});
    algorithms::cholesky_solve<T>(graph_, {*tiles_, Triangle::lower}, x);
    graph_.wait();
  }

  runtime::Graph& graph_;
  Index n_;
  const TiledPlan& plan_;
  std::optional<TiledMatrix<T>> tiles_;
};

template <Scalar T>
class LuOnRanks final : public FactorsIn<T, T> {
 public:
  LuOnRanks(Ranks<T>& ranks, Index n, const LuOptions& options)
      : ranks_(ranks), n_(n), options_(options) {}

  Index factor(SystemMatrix<T>& a, const Scaling& scaling, double shift) override {
    std::vector<T> copy(n_ * n_);
    {  // The entries are home once their tiles have gone.
      const TiledMatrix<T> tiles(view(copy, n_, n_), {}, {.columns = Ranks<T>::copy_width});
      a.copy_scaled(scaling, shift, &tiles);
    }
    return ranks_.factor(view(copy, n_, n_), options_);
  }

 private:
  void solve_in_place(Operation operation, View<T> b) override { ranks_.solve(operation, b); }

  Ranks<T>& ranks_;
  Index n_;
  const LuOptions& options_;
};

template <Scalar T>
class SparseLuOfCopy final : public FactorsIn<T, T> {
 public:
  /// `lu` must have its ordering.
  SparseLuOfCopy(SparseFactorization<T>& lu, runtime::Ledger& ledger) : lu_(lu), ledger_(ledger) {}

  Index factor(SystemMatrix<T>& /*a*/, const Scaling& scaling, double shift) override {
    const double began = now();
    const Index info = lu_.factor(scaling, shift);
    ledger_.add_work(Processor::cpu, lu_.size().flops, now() - began);
    return info;
  }

 private:
  void solve_in_place(Operation operation, View<T> b) override {
    const double began = now();
    lu_.solve(operation, b);
    ledger_.add_work(Processor::cpu,
                     perfmodels::flops_per_product<T> * lu_.size().entries * real_of(b.columns),
                     now() - began);
  }

  SparseFactorization<T>& lu_;
  runtime::Ledger& ledger_;
};

}  // namespace starling::api
