#include "api/dense/matrix_argument.hpp"

namespace starling::api {

template <Scalar T>
MatrixArgument<T>::MatrixArgument(Name name, const Operand<T>& operand)
    : name_(name), operand_(operand) {
  check_enum(name, operand.operation, Operation::adjoint);
  if (operand.matrix == nullptr) {
    check(name, operand.view);
  } else {
    state_ = &Internals::state(name, *operand.matrix);
  }
}

template <Scalar T>
Shape MatrixArgument<T>::shape() const {
  const Shape stored = is_view() ? shape_of(operand_.view) : shape_of(*state_->tiles());
  return is_turned() ? Shape{stored.columns, stored.rows} : stored;
}

template <Scalar T>
void MatrixArgument<T>::check_apart_from(const MatrixArgument& input) const {
  check_apart(name_, operand_.view, input.name_.argument, input.operand_.view);
  if (!is_view() && state_ == input.state_) {
    name_.refuse("is the same Matrix as " + std::string(input.name_.argument));
  }
}

template <Scalar T>
void MatrixArgument<T>::locate(Call& call) {
  if (is_view()) {
    location_ = call.locate(name_.argument, operand_.view);
  } else {
    call.note(memory());
  }
}

template <Scalar T>
MemoryKind MatrixArgument<T>::memory() const {
  return is_view() ? location_.kind : state_->memory();
}

template <Scalar T>
Placement MatrixArgument<T>::placement() const {
  return memory() == MemoryKind::device ? Placement::gpu : Placement::automatic;
}

template <Scalar T>
double MatrixArgument<T>::bytes_to_pin() const {
  return location_.kind == MemoryKind::pageable ? real_of(runtime::as_bytes(operand_.view).span())
                                                : 0;
}

template <Scalar T>
runtime::TileShape MatrixArgument<T>::matrix_tile() const {
  const Tiles& tiles = *state_->tiles();
  return as_stored({tiles.row_cuts()[0].size, tiles.column_cuts()[0].size});
}

template <Scalar T>
runtime::TiledMatrix<T> MatrixArgument<T>::cut(runtime::Range rows, runtime::Range columns,
                                               runtime::TileShape tile) const {
  if (is_turned()) std::swap(rows, columns);
  if (!is_view()) return state_->tiles()->part(rows, columns);
  return {operand_.view.block(rows.first, columns.first, rows.size, columns.size), location_,
          as_stored(tile)};
}

STARLING_INSTANTIATE(class MatrixArgument)

}  // namespace starling::api
