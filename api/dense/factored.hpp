// The view or the `Matrix` that a factorization has overwritten, and that its result borrows.
#pragma once

#include "api/dense/matrix_state.hpp"

namespace starling::api {

template <class T>
struct Factored {
  using Tiles = runtime::TiledMatrix<T>;

  explicit Factored(View<const T> a) : shape(shape_of(a)), view(a) {}
  /// After the factorization has been noted as writing it.
  explicit Factored(MatrixState<T>& a)
      : shape(shape_of(*a.tiles())),
        tiles(a.tiles()),
        is_intact(a.watch()),
        is_on_gpu(a.is_on_gpu()) {}

  [[nodiscard]] bool is_view() const { return is_intact == nullptr; }

  void check_intact(std::string_view call) const {
    if (!is_view() && !*is_intact)
      Name{call, "the factored matrix"}.refuse("has been overwritten since");
  }

  /// Of a `Matrix`, only the kind means anything.
  runtime::Location locate(Call& call) const {
    if (is_view()) return call.locate("the factored matrix", view);
    const MemoryKind kind = is_on_gpu ? MemoryKind::device : MemoryKind::pageable;
    call.note(kind);
    return {kind};
  }

  Shape shape;
  View<const T> view;
  std::shared_ptr<const Tiles>
      tiles;  ///< A `Matrix`'s own, or a view's if they are kept on the GPU.
  std::shared_ptr<const bool> is_intact;
  bool is_on_gpu = false;
};

}  // namespace starling::api
