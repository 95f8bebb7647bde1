#include <starling/elementwise.hpp>

#include "algorithms/copy.hpp"
#include "algorithms/elementwise.hpp"
#include "algorithms/gemm.hpp"
#include "algorithms/norm.hpp"
#include "api/term.hpp"
#include "codelets/add.hpp"
#include "codelets/copy.hpp"
#include "codelets/gemm.hpp"
#include "codelets/norm.hpp"
#include "codelets/scale.hpp"
#include "codelets/scale_rows.hpp"

namespace starling {
namespace api {
namespace {

using algorithms::Result;
using runtime::Graph;
using runtime::Hints;
using runtime::TiledMatrix;
using runtime::TileShape;

/// One pass over matrices that have been checked and are not empty. It does too little to be worth
/// moving them for, so it runs where they lie.
template <Scalar T>
class Pass {
 public:
  /// The first term is the one written, if any is. Only terms of its shape have a say in where the
  /// pass runs and how views are cut. `traffic` counts the reads and writes for each entry.
  Pass(std::vector<Term<T>> terms, const Options& options, const Kernel& kernel, double traffic)
      : terms_(std::move(terms)), call_(subject().name().call, options) {
    bool wants_gpu = false;
    for (Term<T>& term : terms_) {
      term.locate(call_);
      if (term.shape() != subject().shape()) continue;
      wants_gpu = wants_gpu || term.placement() == Placement::gpu;
      if (!term.is_view() && pattern_ == nullptr) pattern_ = &term;
    }
    const Planner planner = call_.planner();
    on_gpu_ = planner.cores() == 0 || (wants_gpu && planner.gpus() > 0);
    tile_ = pattern_ != nullptr ? pattern_->matrix_tile() : tile_for_views(options.tile);
    const auto on_host = [](const Term<T>& term) {
      return term.is_view() && term.memory() != MemoryKind::device;
    };
    if (!on_gpu_ && options.tile == 0 && std::all_of(terms_.begin(), terms_.end(), on_host))
      plan_ = plan_on_host(kernel, {0, traffic * subject().size()});
  }

  /// `submit` gets the graph, the hints, the tiles of each term, and where the result should go.
  template <class Submit>
  Report write(Submit submit) {
    std::vector<TiledMatrix<T>> tiles;
    tiles.reserve(terms_.size());
    for (const Term<T>& term : terms_)
      tiles.push_back(term.cut(plan_.policy.direct ? TileShape{} : tile_));
    Graph graph = call_.graph(plan_.policy);
    if (!subject().is_view()) {
      subject().state()->written_by(graph);
      subject().state()->set_on_gpu(on_gpu_);
    }
    note_places();
    // The scheduler knows better than we do where the tiles of some other `Matrix` are.
    const Placement elsewhere = pattern_ != nullptr ? Placement::automatic : Placement::cpu;
    submit(graph, Hints{.placement = on_gpu_ ? Placement::gpu : elsewhere}, tiles,
           subject().is_view() ? Result::goes_home : Result::stays);
    const bool waits = std::any_of(terms_.begin(), terms_.end(), std::mem_fn(&Term<T>::is_view));
    return waits ? call_.finish(graph, plan_.route) : Call::submitted(graph);
  }

  /// The tiles and the processor decide the order of the sums, so neither is left to the route or
  /// to the scheduler.
  double measure(Norm which) {
    const TiledMatrix<T> tiles = subject().cut(tile_);
    Graph graph = call_.graph(plan_.policy);
    note_places();
    const double value = algorithms::norm(
        graph, {.placement = on_gpu_ ? Placement::gpu : Placement::cpu}, which, tiles);
    call_.finish(graph, plan_.route);
    return value;
  }

 private:
  [[nodiscard]] const Term<T>& subject() const { return terms_.front(); }

  /// Reading on the host leaves a GPU's copy as good as it was.
  void note_places() const {
    for (const Term<T>& term : terms_) {
      if (on_gpu_ && !term.is_view()) term.state()->set_on_gpu(true);
    }
  }

  [[nodiscard]] Index count_of(TileShape tile) const {
    const Shape shape = subject().shape();
    return divide_up(shape.rows, tile.rows) * divide_up(shape.columns, tile.columns);
  }

  [[nodiscard]] TileShape tile_for_views(Index side) const {
    const Shape shape = subject().shape();
    if (side > 0) return matrix_tiles<T>(call_, shape, side);
    return Planner(*call_.engine(), on_gpu_ ? Placement::gpu : Placement::cpu)
        .matrix_tiles(shape.rows, shape.columns, codelets::Gemm<T>::kernel, sizeof(T));
  }

  /// The calling thread, or all cores.
  [[nodiscard]] Plan plan_on_host(const Kernel& kernel, const Cost& cost) const {
    const Planner planner = call_.planner();
    const auto route = [&](std::string_view way, double seconds) {
      return perfmodels::Route{route_name(kernel, way, MemoryKind::pageable), cost.work(), seconds};
    };
    Plan direct{{.direct = true}, route("direct", planner.directly(kernel, cost))};
    if (planner.settles_for(direct)) return direct;
    const Index tasks = count_of(tile_);
    const double each = planner.task(kernel, Processor::cpu, {0, cost.bytes / real_of(tasks)});
    const double seconds = Planner::cores_wake_up +
                           real_of(divide_up(tasks, planner.cores())) * each +
                           real_of(tasks) * runtime::task_overhead.cpu;
    std::optional<Plan> best = direct;
    planner.consider(best, Plan{{}, route("cpu", seconds)});
    return *best;
  }

  std::vector<Term<T>> terms_;
  Call call_;
  const Term<T>* pattern_ = nullptr;  // The `Matrix` whose cuts the views follow.
  bool on_gpu_ = false;
  TileShape tile_;
  Plan plan_;
};

template <Scalar T>
Term<T> untransposed(Name name, const Operand<T>& operand) {
  Term<T> term(name, operand);
  if (term.operation() != Operation::none) name.refuse("cannot be transposed");
  return term;
}

template <Scalar T>
Report copy_entries(const Operand<T>& source, const Operand<T>& target, const Options& given) {
  const Term<T> a = untransposed({"copy", "a"}, source);
  const Term<T> b({"copy", "b"}, target);
  const Options options = understood("copy", given);
  check_shape(b.name(), b.shape(), a.shape());
  if (b.shape().empty()) return {};
  b.check_apart_from(a);
  return Pass<T>({b, a}, options, codelets::Copy<T>::kernel, 2)
      .write([&](Graph& graph, const Hints& hints, const auto& tiles, Result result) {
        if (!b.is_view()) b.state()->forget_failures(graph);
        algorithms::copy(graph, hints, tiles[1], tiles[0], result);
      });
}

template <Scalar T>
Report scale_term(T alpha, const Term<T>& a, const Options& options) {
  if (a.shape().empty() || alpha == T{1}) return {};
  return Pass<T>({a}, options, codelets::Scale<T>::kernel, alpha == T{0} ? 1 : 2)
      .write([&](Graph& graph, const Hints& hints, const auto& tiles, Result result) {
        algorithms::scale(graph, hints, alpha, tiles[0], result);
      });
}

template <Scalar T>
Report add_entries(T alpha, const Operand<T>& source, T beta, const Operand<T>& target,
                   const Options& given) {
  const Term<T> a = untransposed({"add", "a"}, source);
  const Term<T> b({"add", "b"}, target);
  const Options options = understood("add", given);
  check_shape(b.name(), b.shape(), a.shape());
  if (b.shape().empty()) return {};
  if (alpha == T{0}) return scale_term(beta, b, options);
  b.check_apart_from(a);
  return Pass<T>({b, a}, options, codelets::Add<T>::kernel, beta == T{0} ? 2 : 3)
      .write([&](Graph& graph, const Hints& hints, const auto& tiles, Result result) {
        if (beta == T{0} && !b.is_view()) b.state()->forget_failures(graph);
        algorithms::add(graph, hints, alpha, tiles[1], beta, tiles[0], result);
      });
}

template <Scalar T>
Report scale_each_row(const Operand<T>& factors, const Operand<T>& target, const Options& given) {
  const Term<T> h = untransposed({"scale_rows", "h"}, factors);
  const Term<T> a({"scale_rows", "a"}, target);
  const Options options = understood("scale_rows", given);
  check_shape(h.name(), h.shape(), {a.shape().rows, 1});
  if (a.shape().empty()) return {};
  a.check_apart_from(h);
  return Pass<T>({a, h}, options, codelets::ScaleRows<T>::kernel, 2)
      .write([](Graph& graph, const Hints& hints, const auto& tiles, Result result) {
        algorithms::scale_rows(graph, hints, tiles[1], tiles[0], result);
      });
}

}  // namespace

template <Scalar T>
double norm_of(Norm which, const Operand<T>& operand, const Options& given) {
  check_enum({"norm", "which"}, which, Norm::max);
  const Term<T> a({"norm", "a"}, operand);
  const Options options = understood("norm", given);
  if (a.shape().empty()) return 0;
  Kernel kernel = codelets::SumLines<T>::kernel;
  if (which == Norm::frobenius) kernel = codelets::TallyEntries<T, codelets::SumOfSquares>::kernel;
  if (which == Norm::max) kernel = codelets::TallyEntries<T, codelets::LargestModulus>::kernel;
  return Pass<T>({a}, options, kernel, 1).measure(which);
}

}  // namespace api

template <Scalar T>
Report copy(std::type_identity_t<Operand<T>> a, View<T> b, const Options& options) {
  return api::copy_entries<T>(a, b, options);
}

template <Scalar T>
Report copy(std::type_identity_t<Operand<T>> a, Matrix<T>& b, const Options& options) {
  return api::copy_entries<T>(a, b, options);
}

template <Scalar T>
Report add(std::type_identity_t<T> alpha, std::type_identity_t<Operand<T>> a,
           std::type_identity_t<T> beta, View<T> b, const Options& options) {
  return api::add_entries<T>(alpha, a, beta, b, options);
}

template <Scalar T>
Report add(std::type_identity_t<T> alpha, std::type_identity_t<Operand<T>> a,
           std::type_identity_t<T> beta, Matrix<T>& b, const Options& options) {
  return api::add_entries<T>(alpha, a, beta, b, options);
}

template <Scalar T>
Report scale(std::type_identity_t<T> alpha, View<T> a, const Options& options) {
  return api::scale_term<T>(alpha, {{"scale", "a"}, a}, api::understood("scale", options));
}

template <Scalar T>
Report scale(std::type_identity_t<T> alpha, Matrix<T>& a, const Options& options) {
  return api::scale_term<T>(alpha, {{"scale", "a"}, a}, api::understood("scale", options));
}

template <Scalar T>
Report scale_rows(std::type_identity_t<Operand<T>> h, View<T> a, const Options& options) {
  return api::scale_each_row<T>(h, a, options);
}

template <Scalar T>
Report scale_rows(std::type_identity_t<Operand<T>> h, Matrix<T>& a, const Options& options) {
  return api::scale_each_row<T>(h, a, options);
}

#define INSTANTIATE(T)                                                   \
  template Report copy<T>(Operand<T>, View<T>, const Options&);          \
  template Report copy<T>(Operand<T>, Matrix<T>&, const Options&);       \
  template Report add<T>(T, Operand<T>, T, View<T>, const Options&);     \
  template Report add<T>(T, Operand<T>, T, Matrix<T>&, const Options&);  \
  template Report scale<T>(T, View<T>, const Options&);                  \
  template Report scale<T>(T, Matrix<T>&, const Options&);               \
  template Report scale_rows<T>(Operand<T>, View<T>, const Options&);    \
  template Report scale_rows<T>(Operand<T>, Matrix<T>&, const Options&); \
  template double api::norm_of<T>(Norm, const Operand<T>&, const Options&);
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling
