// The sparse product on column-major matrices, through row-major copies of a few columns at a time.
// An entry of A then fetches whole sectors of X, and not a sector for each column.
#pragma once

#include "codelets/sparse/spmm_row_major.cuh"

namespace starling::codelets {

// `rows` = Xᵀ, filled up with zeros. A thread copies a row. Bound by memory: the second cache joins
// the packets of a line.
template <class D>
__global__ void pack_rows(View<const D> x, View<D> rows) {
  constexpr int size = widest_packet<D>;
  const Index i = thread_in_grid();
  if (i >= x.rows) return;
#pragma unroll 4
  for (int j = 0; j < rows.rows; j += size) {
    Packet<D, size> packet;
#pragma unroll
    for (int c = 0; c < size; ++c)
      packet.at[c] = j + c < x.columns ? load_streaming(&x(i, j + c)) : D{};
    *reinterpret_cast<Packet<D, size>*>(&rows(j, i)) = packet;
  }
}

// Y = `rows`ᵀ + β·Y, the same way back.
template <class D>
__global__ void unpack_rows(View<const D> rows, View<D> y, Weights<D> weights) {
  constexpr int size = widest_packet<D>;
  const Index i = thread_in_grid();
  if (i >= y.rows) return;
#pragma unroll 4
  for (int j = 0; j < rows.rows; j += size) {
    const auto packet = load_constant(reinterpret_cast<const Packet<D, size>*>(&rows(j, i)));
    D old[size];
#pragma unroll
    for (int c = 0; c < size; ++c) old[c] = j + c < y.columns ? weights.old(&y(i, j + c)) : D{};
#pragma unroll
    for (int c = 0; c < size; ++c) {
      if (j + c < y.columns) y(i, j + c) = packet.at[c] + weights.beta * old[c];
    }
  }
}

template <class D>
void spmm_transposed(Cuda& cuda, ProductRows<D> a, Index longest_row, View<const D> x, View<D> y,
                     Weights<D> weights) {
  constexpr Index size = widest_packet<D>;
  // A row of a panel fills a cache line, unless the copies would take too much memory.
  constexpr Index line = 128 / sizeof(D);
  constexpr Index modest = (Index{256} << 20) / sizeof(D);
  const Index affordable = std::bit_floor<std::uint64_t>(modest / (x.rows + y.rows));
  const Index panel = std::min(std::clamp(affordable, size, line), round_up(y.columns, size));
  const RowMajorProduct<D> product(a, longest_row);
  D* const scratch = cuda.workspace<D>(panel * (x.rows + y.rows) + product.scratch(panel));
  for (Index j = 0; j < y.columns; j += panel) {
    const Index width = std::min(panel, y.columns - j);
    const View<D> input = view(scratch, round_up(width, size), x.rows);
    const View<D> output = view(scratch + panel * x.rows, input.rows, y.rows);
    launch_layers<pack_rows<D>>(cuda, x.rows, 1, x.block(0, j, x.rows, width), input);
    product.multiply(cuda, input, output, {weights.alpha, D{}},
                     scratch + panel * (x.rows + y.rows));
    launch_layers<unpack_rows<D>>(cuda, y.rows, 1, View<const D>(output),
                                  y.block(0, j, y.rows, width), weights);
  }
}

}  // namespace starling::codelets
