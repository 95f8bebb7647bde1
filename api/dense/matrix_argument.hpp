// A matrix argument of a call, whether a view or a `Matrix`.
#pragma once

#include <starling/gemm.hpp>

#include "api/dense/matrix_state.hpp"

namespace starling::api {

template <Scalar T>
class MatrixArgument {
 public:
  using Tiles = runtime::TiledMatrix<T>;

  /// Checks the argument by itself.
  MatrixArgument(Name name, const Operand<T>& operand);

  [[nodiscard]] const Name& name() const { return name_; }
  [[nodiscard]] bool is_view() const { return state_ == nullptr; }
  /// Null for a view.
  [[nodiscard]] MatrixState<T>* state() const { return state_; }
  /// As stored. Empty for a `Matrix`.
  [[nodiscard]] View<const T> view() const { return operand_.view; }
  /// For an argument that the caller passed as an output.
  [[nodiscard]] View<T> writable_view() const {
    return {const_cast<T*>(view().data), view().rows, view().columns, view().ld};
  }
  [[nodiscard]] Operation operation() const { return operand_.operation; }
  /// After its operation.
  [[nodiscard]] Shape shape() const;
  /// In bytes.
  [[nodiscard]] double size() const {
    return real_of(shape().rows) * real_of(shape().columns) * sizeof(T);
  }

  void check_apart_from(const MatrixArgument& input) const;

  /// Finds where a view lies, and waits for the GPU work that may still be writing it.
  void locate(Call& call);
  /// A `Matrix` that is expected on a GPU counts as device memory.
  [[nodiscard]] MemoryKind memory() const;
  /// A hint for tasks that do too little to be worth moving the tiles for.
  [[nodiscard]] Placement placement() const;

  /// What `pin` would pin: all from a pageable view's first byte to its last.
  [[nodiscard]] double bytes_to_pin() const;
  /// Pins a pageable view until the call ends, if the system lets us.
  void pin(Call& call) { call.pin(location_, runtime::as_bytes(operand_.view)); }

  /// The tiles of these rows and columns: a `Matrix`'s own, or new ones of that shape over a view.
  /// The arguments count after the operation, and the result is as stored.
  [[nodiscard]] Tiles cut(runtime::Range rows, runtime::Range columns,
                          runtime::TileShape tile) const;
  [[nodiscard]] Tiles cut(runtime::TileShape tile) const {
    return cut({0, shape().rows}, {0, shape().columns}, tile);
  }
  /// The first tile of a `Matrix`, after the operation.
  [[nodiscard]] runtime::TileShape matrix_tile() const;
  /// Undoes the operation, or applies it.
  [[nodiscard]] runtime::TileShape as_stored(runtime::TileShape tile) const {
    return is_turned() ? tile.transposed() : tile;
  }

 private:
  [[nodiscard]] bool is_turned() const { return operand_.operation != Operation::none; }

  Name name_;
  Operand<T> operand_;
  MatrixState<T>* state_ = nullptr;
  runtime::Location location_;
};

/// A = α·A, on those GPUs if it lies on one; 0 stands for all.
template <Scalar T>
Report scale_argument(T alpha, const MatrixArgument<T>& a, const Options& options,
                      std::uint64_t gpus = 0);

/// Of a view that is not empty.
template <Scalar T>
Report set_identity(const MatrixArgument<T>& a, const Options& options);

}  // namespace starling::api
