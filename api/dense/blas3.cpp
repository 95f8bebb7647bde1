#include "algorithms/dense/blas3.hpp"

#include <starling/blas3.hpp>

#include "api/dense/matrix_argument.hpp"
#include "planning/blas3_plan.hpp"

namespace starling {
namespace api {
namespace {

using algorithms::Result;
using algorithms::SymmetricForm;
using runtime::Cuts;
using runtime::Graph;
using runtime::TiledMatrix;

/// Without its operation, which the loops apply.
template <Scalar T>
MatrixArgument<T> as_stored(Name name, Operand<T> operand) {
  check_enum(name, std::exchange(operand.operation, Operation::none), Operation::adjoint);
  MatrixArgument<T> argument(name, operand);
  check_ld(name, operand.view.ld);
  return argument;
}

/// One call on a square matrix, and on one or two others beside it. The last of them is written, or
/// for `herk` the square one.
template <Scalar T>
class Blas3Call {
 public:
  using Tiles = std::vector<TiledMatrix<T>>;

  /// The square matrix comes first. On the left, the others' rows run along its order.
  Blas3Call(Routine routine, Side side, Triangle stored, std::vector<MatrixArgument<T>> arguments,
            const Options& given)
      : routine_(routine),
        is_left_(side == Side::left),
        stored_(stored),
        arguments_(std::move(arguments)),
        options_(understood(name(), given)) {
    check_enum({name(), "side"}, side, Side::right);
    check_enum({name(), "stored"}, stored, Triangle::upper);
    check_square(square().name(), square().shape());
    const Shape other = arguments_[1].shape();
    others_ = is_left_ ? other.columns : other.rows;
    for (std::size_t i = 1; i < arguments_.size(); ++i)
      check_shape(arguments_[i].name(), arguments_[i].shape(),
                  is_left_ ? Shape{order(), others_} : Shape{others_, order()});
  }

  [[nodiscard]] const MatrixArgument<T>& output() const {
    return routine_ == Routine::herk ? square() : arguments_.back();
  }
  [[nodiscard]] Index order() const { return square().shape().rows; }
  [[nodiscard]] Index others() const { return others_; }

  /// For α = 0.
  [[nodiscard]] Report only_scale(T beta) const { return scale_argument(beta, output(), options_); }

  /// `reads_output` is false if the loop sets all of it.
  Report run(bool reads_output, const std::function<void(Graph&, const Tiles&, Result)>& loop) {
    if (output().shape().empty()) return {};
    for (const MatrixArgument<T>& input : arguments_) {
      if (&input != &output()) output().check_apart_from(input);
    }
    Call call(name(), options_);
    for (MatrixArgument<T>& argument : arguments_) argument.locate(call);
    const bool only_submits = std::ranges::none_of(arguments_, &MatrixArgument<T>::is_view);
    TiledPlan plan = plan_blas3<T>(call.planner(), routine_,
                                   {.order = order(),
                                    .memory = square().memory(),
                                    .tile = given_tile(),
                                    .right_sides = others_,
                                    .memory_of_b = memory_of_others(),
                                    .may_copy_inline = true});
    if (only_submits && plan.fits_gpu) plan.policy.window = runtime::Policy{}.window;
    const Tiles tiles = cut(plan);
    if (plan.route == Route::resident) tiles[0].tile(0).data->triangle = stored_;

    Graph graph = call.graph(plan.policy);
    if (MatrixState<T>* const matrix = output().state()) {
      matrix->written_by(graph);
      matrix->set_on_gpu(plan.fits_gpu);
      if (!reads_output) matrix->forget_failures(graph);
    }
    loop(graph, tiles, output().is_view() ? Result::goes_home : Result::stays);
    return only_submits ? Call::submitted(graph) : call.finish(graph);
  }

 private:
  [[nodiscard]] std::string_view name() const { return square().name().call; }
  [[nodiscard]] const MatrixArgument<T>& square() const { return arguments_.front(); }

  [[nodiscard]] MemoryKind memory_of_others() const {
    return std::min(arguments_[1].memory(), arguments_.back().memory());
  }

  /// The caller's, or else one that the cuts of a `Matrix` suggest. 0 leaves it open.
  [[nodiscard]] Index given_tile() const {
    if (options_.tile > 0) return options_.tile;
    for (const MatrixArgument<T>& argument : arguments_) {
      if (argument.is_view()) continue;
      const runtime::TileShape tile = argument.matrix_tile();
      if (&argument == &square()) return std::min(tile.rows, tile.columns);
      return is_left_ ? tile.rows : tile.columns;
    }
    // A plan sees one kind of memory for the others. If they differ, a tile keeps it to tasks,
    // which can move them.
    const bool is_split = (arguments_[1].memory() == MemoryKind::device) !=
                          (arguments_.back().memory() == MemoryKind::device);
    return is_split ? 2048 : 0;
  }

  /// A `Matrix` keeps its own tiles, and each argument is cut wherever another is.
  [[nodiscard]] Tiles cut(const TiledPlan& plan) const {
    const Index most_blocks = runtime::most_handles / divide_up(order(), plan.tile);
    const runtime::TileShape beside{plan.tile,
                                    std::max(plan.width, divide_up(others_, most_blocks))};
    Tiles tiles{square().cut({plan.tile, plan.tile})};
    Cuts along(tiles[0].row_cuts(), tiles[0].column_cuts());
    Cuts across(others_, others_);
    for (std::size_t i = 1; i < arguments_.size(); ++i) {
      const TiledMatrix<T>& other =
          tiles.emplace_back(arguments_[i].cut(is_left_ ? beside : beside.transposed()));
      along = Cuts(along, is_left_ ? other.row_cuts() : other.column_cuts());
      across = Cuts(across, is_left_ ? other.column_cuts() : other.row_cuts());
    }
    for (TiledMatrix<T>& each : tiles) {
      const bool is_square = &each == tiles.data();
      const Cuts& rows = is_square || is_left_ ? along : across;
      const Cuts& columns = is_square || !is_left_ ? along : across;
      each = each.recut(rows, columns);
    }
    return tiles;
  }

  Routine routine_;
  bool is_left_;
  Triangle stored_;
  std::vector<MatrixArgument<T>> arguments_;
  Options options_;
  Index others_ = 0;
};

/// `loop` is that of `trsm` or of `trmm`.
template <Scalar T>
Report with_triangle(std::string_view name, decltype(algorithms::trsm<T>) loop, Side side,
                     Triangle stored, Diagonal diagonal, T alpha, const Operand<T>& a,
                     const Operand<T>& b, const Options& options) {
  check_enum({name, "diagonal"}, diagonal, Diagonal::unit);
  Blas3Call<T> call(Routine::trsm, side, stored,
                    {as_stored({name, "a"}, a), as_stored({name, "b"}, b)}, options);
  if (alpha == T{0}) return call.only_scale(0);
  return call.run(true, [&](Graph& graph, const auto& tiles, Result result) {
    loop(graph, {stored, a.operation, diagonal, side}, alpha, tiles[0], tiles[1], result);
  });
}

template <Scalar T>
Report with_symmetric(std::string_view name, SymmetricForm form, T alpha, const Operand<T>& a,
                      const Operand<T>& b, T beta, const Operand<T>& c, const Options& options) {
  if (a.operation != Operation::none) Name{name, "a"}.refuse("cannot be transposed");
  if (b.operation != Operation::none) Name{name, "b"}.refuse("cannot be transposed");
  Blas3Call<T> call(
      Routine::hemm, form.side, form.triangle,
      {as_stored({name, "a"}, a), as_stored({name, "b"}, b), as_stored({name, "c"}, c)}, options);
  if (alpha == T{0}) return call.only_scale(beta);
  return call.run(beta != T{0}, [&](Graph& graph, const auto& tiles, Result result) {
    algorithms::hemm(graph, form, alpha, tiles[0], tiles[1], beta, tiles[2], result);
  });
}

template <Scalar T>
Report update_rank(std::string_view name, Triangle stored, Operation mirror, T alpha,
                   const Operand<T>& a, T beta, const Operand<T>& c, const Options& options) {
  const SymmetricForm form{a.operation == Operation::none ? Side::left : Side::right, stored,
                           mirror};
  Blas3Call<T> call(Routine::herk, form.side, stored,
                    {as_stored({name, "c"}, c), as_stored({name, "a"}, a)}, options);
  if (is_complex<T> && form.side == Side::right && a.operation != mirror) {
    Name{name, "a"}.refuse(mirror == Operation::adjoint ? "takes adjoint, and not transposed"
                                                        : "takes transposed, and not adjoint");
  }
  if (alpha != T{0} && call.others() > 0) {
    return call.run(true, [&](Graph& graph, const auto& tiles, Result result) {
      algorithms::herk(graph, form, alpha, tiles[1], beta, tiles[0], result);
    });
  }
  if (beta == T{1}) return {};
  const std::vector<T> zeros(call.order());  // So that only the triangle is scaled.
  return update_rank<T>(name, stored, mirror, 1, view(zeros, call.order(), 1), beta, c, options);
}

}  // namespace
}  // namespace api

#define DEFINE(Output)                                                                             \
  template <Scalar T>                                                                              \
  Report trsm(Side side, Triangle stored, Diagonal diagonal, Like<T> alpha, Like<Operand<T>> a,    \
              Output b, const Options& options) {                                                  \
    return api::with_triangle<T>("trsm", algorithms::trsm<T>, side, stored, diagonal, alpha, a, b, \
                                 options);                                                         \
  }                                                                                                \
  template <Scalar T>                                                                              \
  Report trmm(Side side, Triangle stored, Diagonal diagonal, Like<T> alpha, Like<Operand<T>> a,    \
              Output b, const Options& options) {                                                  \
    return api::with_triangle<T>("trmm", algorithms::trmm<T>, side, stored, diagonal, alpha, a, b, \
                                 options);                                                         \
  }                                                                                                \
  template <Scalar T>                                                                              \
  Report herk(Triangle stored, double alpha, Like<Operand<T>> a, double beta, Output c,            \
              const Options& options) {                                                            \
    return api::update_rank<T>("herk", stored, Operation::adjoint, static_cast<Real<T>>(alpha), a, \
                               static_cast<Real<T>>(beta), c, options);                            \
  }                                                                                                \
  template <Scalar T>                                                                              \
  Report syrk(Triangle stored, Like<T> alpha, Like<Operand<T>> a, Like<T> beta, Output c,          \
              const Options& options) {                                                            \
    return api::update_rank<T>("syrk", stored, Operation::transpose, alpha, a, beta, c, options);  \
  }                                                                                                \
  template <Scalar T>                                                                              \
  Report hemm(Side side, Triangle stored, Like<T> alpha, Like<Operand<T>> a, Like<Operand<T>> b,   \
              Like<T> beta, Output c, const Options& options) {                                    \
    return api::with_symmetric<T>("hemm", {side, stored, Operation::adjoint}, alpha, a, b, beta,   \
                                  c, options);                                                     \
  }                                                                                                \
  template <Scalar T>                                                                              \
  Report symm(Side side, Triangle stored, Like<T> alpha, Like<Operand<T>> a, Like<Operand<T>> b,   \
              Like<T> beta, Output c, const Options& options) {                                    \
    return api::with_symmetric<T>("symm", {side, stored, Operation::transpose}, alpha, a, b, beta, \
                                  c, options);                                                     \
  }
DEFINE(View<T>)
DEFINE(Matrix<T>&)
#undef DEFINE

#define FOR_OUTPUT(T, Output)                                                                    \
  template Report trsm<T>(Side, Triangle, Diagonal, T, Operand<T>, Output, const Options&);      \
  template Report trmm<T>(Side, Triangle, Diagonal, T, Operand<T>, Output, const Options&);      \
  template Report herk<T>(Triangle, double, Operand<T>, double, Output, const Options&);         \
  template Report syrk<T>(Triangle, T, Operand<T>, T, Output, const Options&);                   \
  template Report hemm<T>(Side, Triangle, T, Operand<T>, Operand<T>, T, Output, const Options&); \
  template Report symm<T>(Side, Triangle, T, Operand<T>, Operand<T>, T, Output, const Options&);
#define INSTANTIATE(T) FOR_OUTPUT(T, View<T>) FOR_OUTPUT(T, Matrix<T>&)
STARLING_FOR_EACH_SCALAR(INSTANTIATE)
#undef FOR_OUTPUT

}  // namespace starling
