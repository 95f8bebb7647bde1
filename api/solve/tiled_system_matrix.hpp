// A dense A, or its transpose, in block columns, which tasks read. On a GPU it crosses the bus
// once, and stays.
#pragma once

#include <cmath>

#include "algorithms/sparse/row_blocks.hpp"
#include "api/call.hpp"
#include "api/solve/system_matrix.hpp"

namespace starling::api {

template <class T>
bool is_on_device(const runtime::TiledMatrix<T>& a) {
  return a.tile(0).data->location().kind == MemoryKind::device;
}

/// Whether so much may stay on a GPU where StarPU cannot evict it, and leave room for other calls.
inline bool may_hold_on_gpu(const Planner& planner, double bytes) {
  return bytes <= planner.gpu_capacity() / 3;
}

/// Whether a GPU can take a pass over these block columns as one task.
template <class T>
bool is_one_task(const Planner& planner, const runtime::TiledMatrix<T>& a) {
  constexpr Index most_tiles = 256;
  return planner.gpus() == 1 && a.block_columns() <= most_tiles &&
         may_hold_on_gpu(planner, bytes_of(shape<T>(a.rows(), a.columns())));
}

/// Whether the calling thread can run it, with so many bytes of vectors from the host. That saves
/// waking the workers and the staging threads, which takes as long as a pass over a gibibyte.
template <class T>
bool is_resident_pass(const Planner& planner, const runtime::TiledMatrix<T>& a, double bytes) {
  return is_on_device(a) && planner.may_drive_gpu_directly() && is_one_task(planner, a) &&
         std::isfinite(planner.copy_inline(MemoryKind::pageable, bytes));
}

template <Scalar T>
class TiledSystemMatrix final : public SystemMatrix<T> {
 public:
  TiledSystemMatrix(runtime::Graph& graph, const Planner& planner,
                    const algorithms::DenseSource<T>& a, Index width, bool on_gpu)
      : graph_(graph),
        planner_(planner),
        a_(a.view, a.values, {.columns = width}),
        on_gpu_(on_gpu),
        is_transposed_(a.is_transposed) {}

  Sizes row_sizes(const Scaling& scaling) override {
    return is_transposed_ ? stored_column_sizes({scaling.columns, scaling.rows})
                          : stored_row_sizes(scaling);
  }
  Sizes column_sizes(const Scaling& scaling) override {
    return is_transposed_ ? stored_row_sizes({scaling.columns, scaling.rows})
                          : stored_column_sizes(scaling);
  }
  void multiply(View<const Double<T>> v, View<Double<T>> product) override;
  void copy_scaled(const Scaling& scaling, double shift,
                   typename SystemMatrix<T>::Target target) override;

 private:
  Sizes stored_row_sizes(const Scaling& scaling);
  Sizes stored_column_sizes(const Scaling& scaling);
  /// Runs the tasks that `steps` submits where A is read, and brings `results` home.
  template <class U>
  void run_pass(const std::vector<runtime::Tile<U>>& results, const std::function<void()>& steps);
  void go_on_with_a();
  [[nodiscard]] Index workers() const { return on_gpu_ ? 1 : planner_.cores(); }

  runtime::Graph& graph_;
  const Planner& planner_;
  runtime::TiledMatrix<T> a_;
  bool on_gpu_;
  bool is_transposed_;
  bool has_arrived_ = false;
};

}  // namespace starling::api
