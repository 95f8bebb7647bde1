#include <starling/elementwise.hpp>

#include "algorithms/dense/elementwise.hpp"
#include "algorithms/dense/norm.hpp"
#include "api/dense/matrix_argument.hpp"
#include "codelets/blas/gemm.hpp"
#include "codelets/elementwise/copy.hpp"
#include "codelets/elementwise/identity.hpp"
#include "codelets/elementwise/norm.hpp"
#include "codelets/elementwise/scale_add.hpp"
#include "planning/elementwise_plan.hpp"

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
  /// The first argument is the one written, if any is. Only arguments of its shape have a say in
  /// where the pass runs and how views are cut. `traffic` counts the reads and writes for each
  /// entry.
  Pass(std::vector<MatrixArgument<T>> arguments, const Options& options, const Kernel& kernel,
       double traffic, std::uint64_t gpus = 0)
      : arguments_(std::move(arguments)), call_(subject().name().call, options) {
    bool wants_gpu = false;
    for (MatrixArgument<T>& argument : arguments_) {
      argument.locate(call_);
      if (argument.shape() != subject().shape()) continue;
      wants_gpu = wants_gpu || argument.placement() == Placement::gpu;
      if (!argument.is_view() && pattern_ == nullptr) pattern_ = &argument;
    }
    const Planner planner = call_.planner();
    on_gpu_ = planner.cores() == 0 || (wants_gpu && planner.gpus() > 0);
    tile_ = pattern_ != nullptr ? pattern_->matrix_tile() : tile_for_views(options.tile);
    const auto on_host = [](const MatrixArgument<T>& argument) {
      return argument.is_view() && argument.memory() != MemoryKind::device;
    };
    if (!on_gpu_ && options.tile == 0 &&
        std::all_of(arguments_.begin(), arguments_.end(), on_host)) {
      plan_ = PassRoutes(call_.planner(Placement::cpu, {}), kernel, traffic * subject().size(),
                         count_of(tile_))
                  .choose({.may_run_inline = true});
    }
    plan_.policy.gpus = gpus;
  }

  /// `submit` gets the graph, the hints, the tiles of each argument, and where the result should
  /// go.
  template <class Submit>
  Report write(Submit submit) {
    std::vector<TiledMatrix<T>> tiles;
    tiles.reserve(arguments_.size());
    for (const MatrixArgument<T>& argument : arguments_)
      tiles.push_back(argument.cut(plan_.policy.direct ? TileShape{} : tile_));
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
    const bool waits =
        std::any_of(arguments_.begin(), arguments_.end(), std::mem_fn(&MatrixArgument<T>::is_view));
    return waits ? call_.finish(graph, plan_.estimate) : Call::submitted(graph);
  }

  /// The tiles and the processor decide the order of the sums, so neither is left to the route or
  /// to the scheduler.
  double measure(Norm which) {
    const TiledMatrix<T> tiles = subject().cut(tile_);
    Graph graph = call_.graph(plan_.policy);
    note_places();
    const double value = algorithms::norm(
        graph, {.placement = on_gpu_ ? Placement::gpu : Placement::cpu}, which, tiles);
    call_.finish(graph, plan_.estimate);
    return value;
  }

 private:
  [[nodiscard]] const MatrixArgument<T>& subject() const { return arguments_.front(); }

  /// Reading on the host leaves a GPU's copy as good as it was.
  void note_places() const {
    for (const MatrixArgument<T>& argument : arguments_) {
      if (on_gpu_ && !argument.is_view()) argument.state()->set_on_gpu(true);
    }
  }

  [[nodiscard]] Index count_of(TileShape tile) const {
    const Shape shape = subject().shape();
    return divide_up(shape.rows, tile.rows) * divide_up(shape.columns, tile.columns);
  }

  [[nodiscard]] TileShape tile_for_views(Index side) const {
    const Shape shape = subject().shape();
    if (side > 0) return matrix_tiles<T>(call_, shape, side);
    return Planner(machine_of(*call_.engine()), on_gpu_ ? Placement::gpu : Placement::cpu)
        .matrix_tiles(shape.rows, shape.columns, codelets::Gemm<T>::kernel, sizeof(T));
  }

  std::vector<MatrixArgument<T>> arguments_;
  Call call_;
  const MatrixArgument<T>* pattern_ = nullptr;  // The `Matrix` whose cuts the views follow.
  bool on_gpu_ = false;
  TileShape tile_;
  Plan plan_;
};

template <Scalar T>
MatrixArgument<T> untransposed(Name name, const Operand<T>& operand) {
  MatrixArgument<T> argument(name, operand);
  if (argument.operation() != Operation::none) name.refuse("cannot be transposed");
  return argument;
}

template <Scalar T>
Report copy_entries(const Operand<T>& source, const Operand<T>& target, const Options& given) {
  const MatrixArgument<T> a({"copy", "a"}, source);
  const MatrixArgument<T> b({"copy", "b"}, target);
  const Options options = understood("copy", given);
  check_shape(b.name(), b.shape(), a.shape());
  if (b.shape().empty()) return {};
  b.check_apart_from(a);
  return Pass<T>({b, a}, options, codelets::Copy<T>::kernel, 2)
      .write([&](Graph& graph, const Hints& hints, const auto& tiles, Result result) {
        if (!b.is_view()) b.state()->forget_failures(graph);
        algorithms::copy(graph, hints, tiles[1], tiles[0], result, a.operation());
      });
}

template <Scalar T>
Report add_entries(T alpha, const Operand<T>& source, T beta, const Operand<T>& target,
                   const Options& given) {
  const MatrixArgument<T> a = untransposed({"add", "a"}, source);
  const MatrixArgument<T> b({"add", "b"}, target);
  const Options options = understood("add", given);
  check_shape(b.name(), b.shape(), a.shape());
  if (b.shape().empty()) return {};
  if (alpha == T{0}) return scale_argument(beta, b, options);
  b.check_apart_from(a);
  return Pass<T>({b, a}, options, codelets::Add<T>::kernel, beta == T{0} ? 2 : 3)
      .write([&](Graph& graph, const Hints& hints, const auto& tiles, Result result) {
        if (beta == T{0} && !b.is_view()) b.state()->forget_failures(graph);
        algorithms::add(graph, hints, alpha, tiles[1], beta, tiles[0], result);
      });
}

template <Scalar T>
Report scale_each_row(const Operand<T>& factors, const Operand<T>& target, const Options& given) {
  const MatrixArgument<T> h = untransposed({"scale_rows", "h"}, factors);
  const MatrixArgument<T> a({"scale_rows", "a"}, target);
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
Report scale_argument(T alpha, const MatrixArgument<T>& a, const Options& options,
                      std::uint64_t gpus) {
  if (a.shape().empty() || alpha == T{1}) return {};
  return Pass<T>({a}, options, codelets::Scale<T>::kernel, alpha == T{0} ? 1 : 2, gpus)
      .write([&](Graph& graph, const Hints& hints, const auto& tiles, Result result) {
        algorithms::scale(graph, hints, alpha, tiles[0], result);
      });
}

template <Scalar T>
Report set_identity(const MatrixArgument<T>& a, const Options& options) {
  return Pass<T>({a}, options, codelets::SetIdentity<T>::kernel, 1)
      .write([&](Graph& graph, const Hints& hints, const auto& tiles, Result result) {
        algorithms::set_identity(graph, hints, tiles[0], result);
      });
}

template <Scalar T>
double norm_of(Norm which, const Operand<T>& operand, const Options& given) {
  check_enum({"norm", "which"}, which, Norm::max);
  const MatrixArgument<T> a({"norm", "a"}, operand);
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
  return api::scale_argument<T>(alpha, {{"scale", "a"}, a}, api::understood("scale", options));
}

template <Scalar T>
Report scale(std::type_identity_t<T> alpha, Matrix<T>& a, const Options& options) {
  return api::scale_argument<T>(alpha, {{"scale", "a"}, a}, api::understood("scale", options));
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
  template decltype(api::scale_argument<T>) api::scale_argument<T>;      \
  template decltype(api::set_identity<T>) api::set_identity<T>;          \
  template double api::norm_of<T>(Norm, const Operand<T>&, const Options&);
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling
