#include "algorithms/cg.hpp"

#include "codelets/cg_direction.hpp"
#include "codelets/cg_residual.hpp"
#include "codelets/cg_scalars.hpp"
#include "codelets/largest_entry.hpp"
#include "codelets/scale.hpp"
#include "codelets/spmv.hpp"

namespace starling::algorithms {
namespace {

using codelets::CgStage;
using codelets::CgState;
using codelets::PartialSums;

template <Scalar T>
class ConjugateGradients {
 public:
  ConjugateGradients(Graph& graph, const RowBlocks<T>& a, const TiledMatrix<T>& b,
                     const TiledMatrix<T>& x, const CgSettings& settings)
      : graph_(graph), a_(a), b_(b), x_(x), settings_(settings) {
    for (Index i = 0; i < blocks(); ++i) sums_.push_back(runtime::make_scratch<PartialSums>());
  }

  /// The recurrence's residual drifts from the true one, so only the true one decides. If that
  /// fails the test, the iteration starts again from it, for as long as doing so helps.
  KrylovResult solve() {
    CgState state = start();
    Status ending = Status::success;
    double previous = std::numeric_limits<double>::infinity();
    for (;;) {
      const double residual = state.bb == 0 ? 0 : std::sqrt(state.rr / state.bb);
      const auto result = [&](Status status) {
        return KrylovResult{status, state.iterations, residual};
      };
      if (residual <= settings_.tolerance) return result(Status::success);
      if (ending != Status::success) return result(ending);
      if (!state.running && state.status != Status::success) return result(state.status);
      if (!state.running || residual > previous / 2) return result(Status::stagnated);
      if (state.iterations > 0) previous = residual;

      state = iterate(state);
      ending = state.status;
      state.tolerance = reachable(settings_.tolerance / 2);
      graph_.set_value(state_, state);
      state = true_residual();
    }
  }

 private:
  /// Moves A once and ten vectors, or twelve with Jacobi.
  void iteration() {
    for (Index i = 0; i < blocks(); ++i) multiply(i, p_, state_);  // q = A·p, pᴴq
    advance(CgStage::curvature);                                   // α = rᴴz / pᴴq
    for (Index i = 0; i < blocks(); ++i) {                         // r -= α·q, rᴴr, rᴴz
      update_residual(graph_, on(i), q_.tile(i), inverse(i), state_, r_.tile(i), sums_[i]);
    }
    advance(CgStage::residual);             // β, and the stopping test
    for (Index i = 0; i < blocks(); ++i) {  // x += α·p, p = z + β·p
      step_and_turn(graph_, on(i), r_.tile(i), inverse(i), state_, p_.tile(i), x_.tile(i));
    }
  }

  CgState iterate(CgState state) {
    for (Index i = 0; i < blocks(); ++i) {
      reset_direction(graph_, on(i), r_.tile(i), inverse(i), state_, p_.tile(i));
    }
    iterating_ = true;
    while (state.running) {
      // A look at the state stalls the workers, and a step past the end costs its launch.
      const Index batch =
          std::min(settings_.fused ? std::clamp<Index>(state.iterations / 2, 24, 96) : 6,
                   state.iteration_limit - state.iterations);
      const Index expected = state.iterations + batch;
      if (settings_.fused) {
        graph_.fuse(on(0), batch, [&] { iteration(); });
      } else {
        for (Index step = 0; step < batch; ++step) iteration();
      }
      state = graph_.value_of(state_);
      graph_.settle_timings(state.iterations == expected);
    }
    iterating_ = false;
    return state;
  }

  CgState start() {
    graph_.set_value(state_, {.tolerance = reachable(settings_.tolerance),
                              .iteration_limit = settings_.max_iterations,
                              .largest_exponent = std::numeric_limits<Real<T>>::max_exponent - 2});
    together([&] {
      for (Index i = 0; i < blocks(); ++i) find_largest_entry(graph_, on(i), b_.tile(i), sums_[i]);
      advance(CgStage::largest_entry);
      for (Index i = 0; i < blocks(); ++i) residual(i, {});
      advance(CgStage::right_side);
    });
    const CgState state = graph_.value_of(state_);
    if (settings_.first_guess && state.bb != 0) return true_residual();
    for (Index i = 0; i < blocks(); ++i) codelets::scale(graph_, on(i), x_.tile(i), T{0});
    return state;
  }

  CgState true_residual() {
    together([&] {
      for (Index i = 0; i < blocks(); ++i) multiply(i, x_, {});
      for (Index i = 0; i < blocks(); ++i) residual(i, q_.tile(i));
      advance(CgStage::restart);
    });
    return graph_.value_of(state_);
  }

  /// Block i of q = A·v depends only on the blocks of v that its columns reach, and on its own.
  void multiply(Index i, const TiledMatrix<T>& v, const Tile<CgState>& gate) {
    const Range columns = a_.blocks[i].columns;
    const bool has_entries = columns.size > 0;
    const Index first = has_entries ? std::min(i, a_.cuts.piece_of(columns.first)) : i;
    const Index last =
        has_entries ? std::max(i, a_.cuts.piece_of(columns.first + columns.size - 1)) : i;
    multiply_vector(graph_, on(i), a_.blocks[i].rows,
                    std::span(v.tiles()).subspan(first, last + 1 - first),
                    {a_.cuts[first].first, a_.cuts[i].first}, gate, q_.tile(i), sums_[i]);
  }

  void residual(Index i, const Tile<T>& ax) {
    compute_residual(graph_, on(i), b_.tile(i), ax, inverse(i), state_, r_.tile(i), sums_[i]);
  }

  void advance(CgStage stage) { advance_scalars(graph_, on(blocks() - 1), stage, sums_, state_); }

  void together(const std::function<void()>& steps) {
    settings_.fused ? graph_.fuse(on(0), 1, steps) : steps();
  }

  /// The recurrence would go on below this until it underflows, with no gain in x.
  static double reachable(double tolerance) {
    return std::max<double>(tolerance, std::numeric_limits<Real<T>>::epsilon() / 4);
  }

  [[nodiscard]] Index blocks() const { return a_.cuts.count(); }
  [[nodiscard]] const Tile<Real<T>>& inverse(Index i) const {
    return a_.blocks[i].inverse_diagonal;
  }
  [[nodiscard]] Hints on(Index i) const {
    return {.placement = a_.blocks[i].placement, .core = narrow(i), .may_skip = iterating_};
  }
  [[nodiscard]] TiledMatrix<T> new_vector() const {
    return TiledMatrix<T>::zeros(b_.rows(), 1, a_.layout.tiles());
  }

  Graph& graph_;
  const RowBlocks<T>& a_;
  const TiledMatrix<T>& b_;
  const TiledMatrix<T>& x_;
  CgSettings settings_;
  bool iterating_ = false;
  TiledMatrix<T> r_ = new_vector();
  TiledMatrix<T> p_ = new_vector();
  TiledMatrix<T> q_ = new_vector();
  Tile<CgState> state_ = runtime::make_scratch<CgState>();
  std::vector<Tile<PartialSums>> sums_;
};

}  // namespace

template <Scalar T>
KrylovResult cg(Graph& graph, const RowBlocks<T>& a, const TiledMatrix<T>& b,
                const TiledMatrix<T>& x, const CgSettings& settings) {
  ConjugateGradients<T> solver(graph, a, b, x, settings);
  KrylovResult result = solver.solve();
  for (const Tile<T>& block : x.tiles()) graph.send_home(block);
  return result;
}

#define INSTANTIATE(T) template decltype(cg<T>) cg<T>;
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling::algorithms
