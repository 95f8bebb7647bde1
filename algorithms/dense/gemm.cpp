#include "algorithms/dense/gemm.hpp"

#include <deque>

#include "codelets/blas/gemm_on_team.hpp"
#include "codelets/elementwise/scale_add.hpp"

namespace starling::algorithms {
namespace {

template <Scalar T>
class Multiplication {
 public:
  Multiplication(Graph& graph, T alpha, const Factor<T>& a, const Factor<T>& b, T beta,
                 const TiledMatrix<T>& c, const GemmSchedule& schedule)
      : graph_(graph), alpha_(alpha), beta_(beta), a_(a), b_(b), c_(c), schedule_(schedule) {
    for (Index chain = schedule.sums_apart ? 0 : 1; chain < chains_; ++chain) {
      sums_.push_back(&graph.keep(TiledMatrix<T>::zeros(rows_, columns_)));
    }
  }

  void run() {
    std::deque<Box> announced;
    schedule_.order.visit({rows_.count(), columns_.count(), depth_.count()}, [&](Box at) {
      if (schedule_.lookahead > 0) prefetch(at);
      announced.push_back(at);
      if (std::ssize(announced) <= schedule_.lookahead) return;
      multiply(announced.front());
      announced.pop_front();
    });
    for (const Box at : announced) multiply(at);
  }

 private:
  /// The sum over k is dealt out to the chains. Each adds into one of `sums_`, or the last into C.
  void multiply(Box at) {
    const Index chain = at.k % chains_;
    const bool into_c = chain == std::ssize(sums_);
    const T kept = at.k >= chains_ ? T{1} : into_c ? beta_ : T{0};
    Hints hints = hints_for(at, chain);
    if (schedule_.deals_to_cores) hints.core = next_core_++;
    const codelets::CallersRoutine* routine = schedule_.routine ? &*schedule_.routine : nullptr;
    // On one core, so that no other waits for its turn.
    if (routine != nullptr && !routine->is_thread_safe) hints.core = 0;
    codelets::gemm(graph_, hints, a(at), b(at), into_c ? c(at) : sums_[chain]->tile(at.i, at.j),
                   {a_.operation, b_.operation, alpha_, kept}, routine);
    if (at.j + 1 == columns_.count()) graph_.done_with(a(at));
    if (at.i + 1 == rows_.count()) graph_.done_with(b(at));
    if (is_last(at)) finish(at);
  }

  void finish(Box at) {
    T kept = schedule_.sums_apart ? beta_ : T{1};
    for (const TiledMatrix<T>* sum : sums_) {
      codelets::add(graph_, hints_for(at, chains_ - 1), T{1}, sum->tile(at.i, at.j),
                    std::exchange(kept, T{1}), c(at));
      graph_.discard(sum->tile(at.i, at.j));
    }
    if (schedule_.result == Result::goes_home) graph_.send_home(c(at));
    if (schedule_.order.block_rows != ProductOrder::all) graph_.retire(c(at));
  }

  [[nodiscard]] Hints hints_for(Box at, Index chain) const {
    Hints hints{.placement = schedule_.placement};
    if (schedule_.owners == 1) return hints;
    const bool by_columns = chains_ == 1 && columns_.count() % schedule_.owners == 0;
    hints.locality_group = by_columns ? at.j : (at.j * rows_.count() + at.i) * chains_ + chain;
    return hints;
  }

  /// The tiles that this product is the first of its block to need.
  void prefetch(Box at) {
    if (at.j % schedule_.order.block_columns == 0) graph_.prefetch(a(at));
    if (at.i % schedule_.order.block_rows == 0) graph_.prefetch(b(at));
    if (beta_ != T{0} && (schedule_.sums_apart ? is_last(at) : at.k == 0)) graph_.prefetch(c(at));
  }

  /// Several where C has too few tiles for the workers.
  [[nodiscard]] Index count_chains() const {
    constexpr Index most_entries = (Index{512} << 20) / Index{sizeof(T)};
    const Index wanted = std::max<Index>(schedule_.workers / (rows_.count() * columns_.count()), 1);
    return std::min({wanted, depth_.count(), 1 + most_entries / c_.rows() / c_.columns()});
  }

  [[nodiscard]] bool is_last(Box at) const { return at.k + 1 == depth_.count(); }
  [[nodiscard]] Tile<T> a(Box at) const { return a_.block(rows_[at.i], depth_[at.k]); }
  [[nodiscard]] Tile<T> b(Box at) const { return b_.block(depth_[at.k], columns_[at.j]); }
  [[nodiscard]] Tile<T> c(Box at) const { return c_.block(rows_[at.i], columns_[at.j]); }

  Graph& graph_;
  T alpha_;
  T beta_;
  const Factor<T>& a_;
  const Factor<T>& b_;
  const TiledMatrix<T>& c_;
  const GemmSchedule& schedule_;
  Cuts rows_{a_.row_cuts(), c_.row_cuts()};
  Cuts columns_{b_.column_cuts(), c_.column_cuts()};
  Cuts depth_{a_.column_cuts(), b_.row_cuts()};
  Index chains_ = count_chains();
  int next_core_ = 0;
  std::vector<const TiledMatrix<T>*> sums_;
};

template <Scalar T>
void add_on_arrival(const Tile<T>& c, T beta) {
  c.data->merge = [beta](const runtime::Bytes& product, const runtime::Bytes& home) {
    runtime::Cpu cpu;
    codelets::Add<T>::cpu(cpu, T{1}, product.as<T>(), beta, home.as<T>());
  };
}

}  // namespace

template <Scalar T>
void gemm(Graph& graph, T alpha, const Factor<T>& a, const Factor<T>& b, T beta,
          const TiledMatrix<T>& c, const GemmSchedule& schedule) {
  if (schedule.adds_on_host) {
    for (const Tile<T>& tile : c.tiles()) add_on_arrival(tile, beta);
    beta = 0;
  }
  const typename codelets::Gemm<T>::Scalars scalars{a.operation, b.operation, alpha, beta};
  const auto tiles = a.stored.tiles().size() * b.stored.tiles().size() * c.tiles().size();
  if (tiles == 1 && schedule.team_block) {
    return graph.submit<codelets::GemmOnTeam<T>>({}, read(a.stored.tile(0)), read(b.stored.tile(0)),
                                                 scaled(c.tile(0), beta), scalars,
                                                 *schedule.team_block, graph.team());
  }
  // The shortest calls would feel the loop's set-up.
  if (tiles == 1 && graph.is_direct() && !schedule.routine)
    return codelets::gemm(graph, {}, a.stored.tile(0), b.stored.tile(0), c.tile(0), scalars);
  Multiplication<T>(graph, alpha, a, b, beta, c, schedule).run();
}

STARLING_INSTANTIATE_FUNCTION(gemm)

}  // namespace starling::algorithms
