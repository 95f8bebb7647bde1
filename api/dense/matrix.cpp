#include <fmt/format.h>

#include "algorithms/dense/elementwise.hpp"
#include "api/dense/matrix_state.hpp"
#include "codelets/blas/gemm.hpp"
#include "codelets/elementwise/scale_add.hpp"

namespace starling {
namespace api {

using algorithms::Result;
using runtime::TiledMatrix;

template <Scalar T>
runtime::TileShape matrix_tiles(const Call& call, Shape shape, Index tile) {
  if (tile > 0) {
    while (divide_up(shape.rows, tile) * divide_up(shape.columns, tile) > runtime::most_handles)
      tile *= 2;
    return {tile, tile};
  }
  return call.planner().matrix_tiles(shape.rows, shape.columns, codelets::Gemm<T>::kernel,
                                     sizeof(T));
}

template <class T>
auto MatrixState<T>::cut_into(runtime::Graph& graph, runtime::TileShape shape) const
    -> std::shared_ptr<const Tiles> {
  const Tiles& old = *tiles_;
  if (old.row_cuts()[0].size == std::min(shape.rows, old.rows()) &&
      old.column_cuts()[0].size == std::min(shape.columns, old.columns()))
    return tiles_;
  auto tiles = std::make_shared<const Tiles>(Tiles::zeros(old.rows(), old.columns(), shape));
  // A tile that is written in pieces is fetched first, so its zeros would cross the bus.
  const Index pieces = runtime::Cuts(old.row_cuts(), tiles->row_cuts()).count() *
                       runtime::Cuts(old.column_cuts(), tiles->column_cuts()).count();
  if (on_gpu_ && pieces > std::ssize(tiles->tiles()))
    algorithms::scale(graph, {.placement = Placement::gpu}, T{0}, *tiles, Result::stays);
  algorithms::copy(graph, {.placement = placement()}, old, *tiles, Result::stays);
  return tiles;
}

template <class T>
void MatrixState<T>::retile(runtime::Graph& graph, runtime::TileShape shape) {
  const std::shared_ptr<const Tiles> tiles = cut_into(graph, shape);
  if (tiles != tiles_) written_by(graph, std::exchange(tiles_, tiles));
}

template <class T>
void MatrixState<T>::forget_failures(runtime::Graph& graph) const {
  for (const runtime::Tile<T>& tile : tiles_->tiles()) {
    if (tile.data->failure()) codelets::scale(graph, {}, tile, T{0});
  }
}

namespace {

template <Scalar T>
std::unique_ptr<MatrixState<T>> new_state(Shape shape, const Options& options) {
  const Name name{"Matrix", "the matrix"};
  check_storage(name, &shape, shape, shape.rows, sizeof(T));
  const Call call("Matrix", options);
  const Index bytes = shape.rows * shape.columns * Index{sizeof(T)};
  if (bytes > call.engine()->info().memory_bytes) {
    throw Error(fmt::format("Matrix: {} takes {} MiB, more than this machine's memory",
                            shape.text(), bytes >> 20));
  }
  // A Matrix is made to be used many times, so it starts where the products will run. That takes
  // some size, and room for the other operands.
  const Planner planner = call.planner();
  const bool on_gpu = planner.gpu_dominates(codelets::Gemm<T>::kernel) && bytes >= 1 << 19 &&
                      real_of(bytes) <= planner.gpu_capacity() / 4;
  return std::make_unique<MatrixState<T>>(
      call.engine(),
      TiledMatrix<T>::zeros(shape.rows, shape.columns, matrix_tiles<T>(call, shape, options.tile)),
      on_gpu);
}

/// Checks a view that is copied to or from `own`, and cuts it in the same way.
template <Scalar T, class U>
TiledMatrix<T> tiles_like(Call& call, Name name, View<U> other, const TiledMatrix<T>& own) {
  check(name, other);
  check_shape(name, shape_of(other), shape_of(own));
  if (shape_of(own).empty()) return {other, {}, {}};
  return {other,
          call.locate(name.argument, other),
          {own.row_cuts()[0].size, own.column_cuts()[0].size}};
}

}  // namespace

STARLING_INSTANTIATE(class MatrixState)
STARLING_INSTANTIATE_FUNCTION(matrix_tiles)

}  // namespace api

template <Scalar T>
Matrix<T>::Matrix(Index rows, Index columns) : state_(api::new_state<T>({rows, columns}, {})) {
  if (!state_->is_on_gpu()) return;
  // Otherwise the first call that adds to the zeros would bring them across the bus.
  runtime::Graph graph = api::Call("Matrix", Options{}).graph();
  state_->written_by(graph);
  algorithms::scale(graph, {.placement = Placement::gpu}, T{0}, *state_->tiles(),
                    api::Result::stays);
}

template <Scalar T>
Matrix<T>::Matrix(View<const T> source, const Options& options) {
  api::check({"Matrix", "source"}, source);
  state_ = api::new_state<T>(api::shape_of(source), api::understood("Matrix", options));
  assign(source, options);
}

template <Scalar T>
Matrix<T>::Matrix(Matrix&&) noexcept = default;

template <Scalar T>
Matrix<T>& Matrix<T>::operator=(Matrix&&) noexcept = default;

template <Scalar T>
Matrix<T>::~Matrix() = default;

template <Scalar T>
Index Matrix<T>::rows() const noexcept {
  return state_ ? state_->tiles()->rows() : 0;
}

template <Scalar T>
Index Matrix<T>::columns() const noexcept {
  return state_ ? state_->tiles()->columns() : 0;
}

template <Scalar T>
Report Matrix<T>::assign(View<const T> source, const Options& options) {
  auto& state = api::Internals::state({"assign", "the matrix"}, *this);
  const Options settings = api::understood("assign", options);
  api::Call call("assign", settings);
  const auto tiles = api::tiles_like(call, {"assign", "source"}, source, *state.tiles());
  runtime::Graph graph = call.graph();
  state.written_by(graph);
  if (settings.placement != Placement::automatic)
    state.set_on_gpu(settings.placement == Placement::gpu);
  algorithms::copy(graph, {.placement = state.placement()}, tiles, *state.tiles(),
                   api::Result::stays);
  return call.finish(graph);
}

template <Scalar T>
Report Matrix<T>::copy_to(View<T> target, const Options& options) const {
  const auto& state = api::Internals::state({"copy_to", "the matrix"}, *this);
  api::Call call("copy_to", api::understood("copy_to", options));
  const auto tiles = api::tiles_like(call, {"copy_to", "target"}, target, *state.tiles());
  runtime::Graph graph = call.graph();
  algorithms::copy(graph, {}, *state.tiles(), tiles, api::Result::goes_home);
  return call.finish(graph);
}

template <Scalar T>
std::vector<T> Matrix<T>::to_vector() const {
  std::vector<T> entries(rows() * columns());
  copy_to(view(entries, rows(), columns()));
  return entries;
}

template <Scalar T>
void Matrix<T>::wait() const {
  if (state_) state_->wait();
}

STARLING_INSTANTIATE(class Matrix)

}  // namespace starling
