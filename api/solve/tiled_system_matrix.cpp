#include "api/solve/tiled_system_matrix.hpp"

#include "algorithms/dense/elementwise.hpp"
#include "algorithms/dense/gemm.hpp"
#include "codelets/blas/gemm.hpp"
#include "codelets/elementwise/measure.hpp"

namespace starling::api {
namespace {

using runtime::Cuts;
using runtime::Range;
using runtime::Tile;
using runtime::TiledMatrix;

/// Scales that are left out stay so in every part.
class ScaleTiles {
 public:
  explicit ScaleTiles(const Scaling& scaling)
      : rows_(tile_of(scaling.rows)), columns_(tile_of(scaling.columns)) {}

  [[nodiscard]] const Tile<double>& rows() const { return rows_; }
  [[nodiscard]] Tile<double> rows(Range part) const { return part_of(rows_, part); }
  [[nodiscard]] Tile<double> columns(Range part) const { return part_of(columns_, part); }

 private:
  static Tile<double> tile_of(const std::vector<double>& scales) {
    return runtime::make_tile(view(scales, std::ssize(scales), 1));
  }
  static Tile<double> part_of(const Tile<double>& all, Range part) {
    return all.data ? all.block(part.first, 0, part.size, 1) : all;
  }

  Tile<double> rows_;
  Tile<double> columns_;
};

}  // namespace

template <Scalar T>
void TiledSystemMatrix<T>::go_on_with_a() {
  graph_.go_on_with({.placement = on_gpu_ ? Placement::gpu : Placement::cpu, .prefetch = on_gpu_});
}

// The first pass goes a block column at a time, as they arrive.
template <Scalar T>
template <class U>
void TiledSystemMatrix<T>::run_pass(const std::vector<Tile<U>>& results,
                                    const std::function<void()>& steps) {
  double bytes = 0;
  for (const Tile<U>& result : results) bytes += real_of(result.data->home().size());
  if (on_gpu_ && is_resident_pass(planner_, a_, bytes)) {
    graph_.run_resident(steps);
  } else {
    go_on_with_a();
    const bool fuses = std::exchange(has_arrived_, true) && on_gpu_ && is_one_task(planner_, a_);
    fuses ? graph_.fuse({}, {}, steps) : steps();
    algorithms::deliver(graph_, results, algorithms::Result::goes_home);
    graph_.wait();
  }
  graph_.drop_kept();
}

template <Scalar T>
Sizes TiledSystemMatrix<T>::stored_row_sizes(const Scaling& scaling) {
  const Index n = a_.rows();
  const Index chains = std::min(workers(), a_.block_columns());
  std::vector<double> parts(2 * n * chains);
  const ScaleTiles scales(scaling);
  const TiledMatrix<double> tiles(view(parts, n, 2 * chains), {}, {.columns = 2});
  run_pass(tiles.tiles(), [&] {
    for (Index j = 0; j < a_.block_columns(); ++j) {
      codelets::measure_rows(graph_, {}, a_.column(j), scales.rows(),
                             scales.columns(a_.column_cuts()[j]), tiles.column(j % chains));
    }
  });
  Sizes sizes{std::vector<double>(n), std::vector<double>(n)};
  for (Index chain = 0; chain < chains; ++chain) {
    for (Index i = 0; i < n; ++i) {
      sizes.largest[i] = std::max(sizes.largest[i], parts[i + 2 * chain * n]);
      sizes.sums[i] += parts[i + (2 * chain + 1) * n];
    }
  }
  return sizes;
}

template <Scalar T>
Sizes TiledSystemMatrix<T>::stored_column_sizes(const Scaling& scaling) {
  const Index n = a_.rows();
  std::vector<double> both(2 * n);
  const ScaleTiles scales(scaling);
  // A tile for each task that may run at once, and so a single copy from a GPU.
  const TiledMatrix<double> tiles(view(both, n, 2), {},
                                  {.rows = on_gpu_ ? n : a_.column_cuts()[0].size});
  run_pass(tiles.tiles(), [&] {
    for (Index j = 0; j < a_.block_columns(); ++j) {
      const Range columns = a_.column_cuts()[j];
      codelets::measure_columns(graph_, {}, a_.column(j), scales.rows(), scales.columns(columns),
                                tiles.block(columns, {0, 2}));
    }
  });
  return {{both.begin(), both.begin() + n}, {both.begin() + n, both.end()}};
}

template <Scalar T>
void TiledSystemMatrix<T>::multiply(View<const Double<T>> v, View<Double<T>> product) {
  using W = Double<T>;
  constexpr Index width = 256;
  const TiledMatrix<W> in(v, {}, {.columns = width});
  // A block column of the transpose gives its own rows of the product.
  const TiledMatrix<W> out(
      product, {}, {is_transposed_ && !on_gpu_ ? a_.column_cuts()[0].size : product.rows, width});
  const Operation operation = is_transposed_ ? Operation::transpose : Operation::none;
  if constexpr (std::same_as<T, W>) {
    run_pass(out.tiles(), [&] {
      algorithms::gemm<T>(graph_, 1, {a_, operation}, {in, Operation::none}, 0, out,
                          {.workers = workers()});
    });
  } else {  // A is widened a few columns at a time, so that there is never a second copy of it.
    const Index n = a_.rows();
    const Cuts pieces(a_.column_cuts(), Cuts(n, width));
    run_pass(out.tiles(), [&] {
      const Tile<W>& wide = graph_.keep(graph_.scratch<W>(n, pieces[0].size));
      for (Index k = 0; k < pieces.count(); ++k) {
        const Tile<W> piece = wide.block(0, 0, n, pieces[k].size);
        codelets::scaled_copy(graph_, {}, a_.block({0, n}, pieces[k]), {}, {}, piece);
        const Range from = is_transposed_ ? Range{0, n} : pieces[k];
        const Range to = is_transposed_ ? pieces[k] : Range{0, n};
        for (Index j = 0; j < out.column_cuts().count(); ++j) {
          const Range columns = out.column_cuts()[j];
          codelets::gemm(graph_, {}, piece, in.block(from, columns), out.block(to, columns),
                         {.op_a = operation, .beta = k == 0 || is_transposed_ ? 0.0 : 1.0});
        }
      }
    });
  }
}

template <Scalar T>
void TiledSystemMatrix<T>::copy_scaled(const Scaling& scaling, double shift,
                                       typename SystemMatrix<T>::Target target) {
  const ScaleTiles scales(scaling);
  go_on_with_a();
  // A block row of the transpose is turned in one of these, as part of the task that scales it.
  std::vector<Tile<T>> turned;
  const auto copy_to = [&](const auto* copy) {
    const Index n = a_.rows();
    const Cuts cuts(a_.column_cuts(), copy->column_cuts());
    for (Index j = 0; j < cuts.count(); ++j) {
      const Range columns = cuts[j];
      const auto scale = [&](const Tile<T>& source) {
        for (Index i = copy->row_cuts().piece_of(columns.first); i < copy->row_cuts().count();
             ++i) {
          const Range rows = copy->row_cuts()[i];
          codelets::scaled_copy(graph_, {}, source.block(rows.first, 0, rows.size, columns.size),
                                scales.rows(rows), scales.columns(columns),
                                copy->block(rows, columns), {shift, columns.first - rows.first});
        }
      };
      if (!is_transposed_) {
        scale(a_.block({0, n}, columns));
        continue;
      }
      const Index chain = j % std::max<Index>(workers(), 1);
      if (chain == std::ssize(turned))
        turned.push_back(graph_.scratch<T>(n, a_.column_cuts()[0].size));
      const auto turn_and_scale = [&] {
        const TiledMatrix<T> room = TiledMatrix<T>::of(
            Cuts(n, n), Cuts(columns.size, columns.size),
            [&](Index /*i*/, Index /*j*/) { return turned[chain].block(0, 0, n, columns.size); });
        algorithms::copy(graph_, {}, a_.part(columns, {0, n}), room, algorithms::Result::stays,
                         Operation::transpose);
        scale(room.tile(0));
      };
      !on_gpu_ || is_one_task(planner_, a_) ? graph_.fuse({}, {}, turn_and_scale)
                                            : turn_and_scale();
    }
  };
  const auto steps = [&] { std::visit(copy_to, target); };
  const bool stays = std::visit([](const auto* copy) { return is_on_device(*copy); }, target);
  if (stays && is_resident_pass(planner_, a_, 0)) return graph_.run_resident(steps);
  steps();
  graph_.wait();
}

STARLING_INSTANTIATE(class TiledSystemMatrix)

}  // namespace starling::api
