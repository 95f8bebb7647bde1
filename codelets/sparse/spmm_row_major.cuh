// The sparse product on row-major matrices, for rows of any lengths. The views of X and Y are their
// transposes.
//
// A long row is cut wherever the number of an entry is a multiple of `piece_entries`. Its head is
// multiplied like any short row, and each further piece by a warp of its own.
#pragma once

#include "codelets/sparse/spmm_support.cuh"

namespace starling::codelets {

inline constexpr int piece_entries = 128;

/// Neighbours in a row of X or Y, for one load or store.
template <class D, int Size>
struct alignas(Size * sizeof(D)) Packet {
  D at[Size];
};

template <class D>
inline constexpr int widest_packet = 16 / sizeof(D);

/// The threads that share a row: `across` of them for its packets, and as many such groups as make
/// `size`, for its entries. Both are powers of two.
struct RowTeam {
  int across;
  int size;

  __device__ int column_lane() const { return lane_in_warp() & (across - 1); }
  __device__ int entry_lane() const { return (lane_in_warp() & (size - 1)) >> (__ffs(across) - 1); }
};

/// The entries from `begin` to `end` times the packet at `j` of their rows of X.
template <int Size, class D>
__device__ Packet<D, Size> team_product(const ProductRows<D>& a, int begin, int end,
                                        const View<const D>& x, Index j, RowTeam team) {
  using Row = Packet<D, Size>;
  constexpr int batch = 2;  // More would cost registers, and so resident threads.
  const int step = team.size >> (__ffs(team.across) - 1);
  Row sums{};
#pragma unroll 1
  for (int first = begin + team.entry_lane(); first < end && j < x.rows; first += batch * step) {
    int columns[batch];
    D values[batch];
    Row factors[batch];
#pragma unroll
    for (int b = 0; b < batch; ++b) {
      const int at = first + b * step;
      columns[b] = at < end ? load_constant(a.columns + at) - a.origin : -1;
      values[b] = at < end ? load_constant(a.values + at) : D{};
    }
#pragma unroll
    for (int b = 0; b < batch; ++b) {
      factors[b] =
          columns[b] >= 0 ? load_constant(reinterpret_cast<const Row*>(&x(j, columns[b]))) : Row{};
    }
#pragma unroll
    for (int b = 0; b < batch; ++b) {
#pragma unroll
      for (int c = 0; c < Size; ++c) sums.at[c] = sums.at[c] + values[b] * factors[b].at[c];
    }
  }
  for (int distance = team.size / 2; distance >= team.across; distance /= 2) {
#pragma unroll
    for (int c = 0; c < Size; ++c) sums.at[c] = sums.at[c] + from_lane(sums.at[c], distance);
  }
  return sums;
}

// Y = α·A·X + β·Y for short rows and the heads of long ones, whose other pieces it lists in
// `carries`, if that is given. A team holds the sums of a row for one layer of columns. Bound by
// memory, which it reads in whole rows of X.
template <class D, int Size>
__global__ void __launch_bounds__(product_threads)
    multiply_heads(ProductRows<D> a, View<const D> x, View<D> y, Weights<D> weights, RowTeam team,
                   Carry* carries) {
  using Row = Packet<D, Size>;
  const Index j = (Index{blockIdx.y} * team.across + team.column_lane()) * Size;
  const int shift = __ffs(team.size) - 1;
  for (Index thread = thread_in_grid(); (thread - lane_in_warp()) >> shift < a.rows;
       thread += threads_in_grid()) {
    const Index row = thread >> shift;
    const int begin = row < a.rows ? a.start(row) : 0;
    int end = row < a.rows ? a.start(row + 1) : 0;
    if (carries != nullptr && end - begin > piece_entries) {
      const int first = (begin + piece_entries - 1) / piece_entries;
      const int count = (end + piece_entries - 1) / piece_entries - first;
      for (int i = lane_in_warp() & (team.size - 1); i < count && blockIdx.y == 0; i += team.size) {
        carries[first + i] = {static_cast<int>(row), i == 0 ? count : 0};
      }
      end = first * piece_entries;
    }
    const bool writes = row < a.rows && j < y.rows && team.entry_lane() == 0;
    Row* const target = reinterpret_cast<Row*>(&y(j, row));
    Row result = writes ? weights.old(target) : Row{};
    const Row sums = team_product<Size>(a, begin, end, x, j, team);
#pragma unroll
    for (int c = 0; c < Size; ++c) result.at[c] = weights.blend(sums.at[c], result.at[c]);
    if (writes) store_streaming(target, result);
  }
}

// A row of `sums` for each piece that `carries` lists, by one warp. Bound as above.
template <class D, int Size>
__global__ void __launch_bounds__(product_threads)
    multiply_pieces(ProductRows<D> a, View<const D> x, View<D> sums, int across,
                    const Carry* carries) {
  const RowTeam team{across, warp_threads};
  const Index j = (Index{blockIdx.y} * across + team.column_lane()) * Size;
  for (Index piece = thread_in_grid() / warp_threads; piece < sums.rows;
       piece += threads_in_grid() / warp_threads) {
    const int row = carries[piece].row;
    if (row < 0) continue;
    const int begin = static_cast<int>(piece) * piece_entries;
    const int end = min(begin + piece_entries, a.start(row + 1));
    const Packet<D, Size> sum = team_product<Size>(a, begin, end, x, j, team);
    if (j >= x.rows || team.entry_lane() != 0) continue;
#pragma unroll
    for (int c = 0; c < Size; ++c) sums(piece, j + c) = sum.at[c];
  }
}

/// Multiplies by one panel of columns after the other, with scratch memory for the widest.
template <class D>
class RowMajorProduct {
 public:
  RowMajorProduct(ProductRows<D> a, Index longest_row)
      : a_(a),
        pieces_(longest_row > 0 && longest_row <= piece_entries
                    ? 0
                    : divide_up(a.entries, piece_entries)) {}

  /// In entries of `D`.
  [[nodiscard]] Index scratch(Index width) const {
    return pieces_ * width + room_for_carries<D>(pieces_);
  }

  /// The most columns for which the scratch memory stays modest, and the layers few enough.
  [[nodiscard]] Index widest_panel() const {
    constexpr Index layer = warp_threads * widest_packet<D>;
    constexpr Index modest = (Index{16} << 20) / sizeof(D);
    return std::clamp<Index>(modest / (pieces_ + 1) / layer, 1, 1024) * layer;
  }

  void multiply(Cuda& cuda, View<const D> x, View<D> y, Weights<D> weights, D* scratch) const {
    constexpr int size = widest_packet<D>;
    const auto is_aligned = [](View<const D> matrix) {
      return reinterpret_cast<std::uintptr_t>(matrix.data) % (size * sizeof(D)) == 0 &&
             matrix.rows % size == 0 && matrix.ld % size == 0;
    };
    if (is_aligned(x) && is_aligned(y)) {
      launch<size>(cuda, x, y, weights, scratch);
    } else {
      launch<1>(cuda, x, y, weights, scratch);
    }
  }

 private:
  template <int Size>
  void launch(Cuda& cuda, View<const D> x, View<D> y, Weights<D> weights, D* scratch) const {
    const int across = lanes_for(y.rows / Size);
    const RowTeam team{across, lanes_for(across * std::max<Index>(1, a_.mean_length() / 4))};
    const Index layers = divide_up(y.rows, across * Size);
    const View<D> sums = view(scratch, pieces_, y.rows);
    auto* const carries =
        pieces_ > 0 ? reinterpret_cast<Carry*>(scratch + pieces_ * y.rows) : nullptr;
    if (carries != nullptr) {
      check(cudaMemsetAsync(carries, 0xff, pieces_ * sizeof(Carry), cuda.stream()));
    }
    // A thread takes a few turns, since a short row is done sooner than a thread block is started.
    const auto in_turns = [&](Index threads) {
      return std::max(threads / 4, std::min(threads, 4 * busy_threads(cuda)));
    };
    launch_layers<multiply_heads<D, Size>>(cuda, in_turns(Index{a_.rows} * team.size), layers, a_,
                                           x, y, weights, team, carries);
    if (carries == nullptr) return;
    launch_layers<multiply_pieces<D, Size>>(cuda, in_turns(pieces_ * warp_threads), layers, a_, x,
                                            sums, across, carries);
    launch_layers<add_carries<D>>(cuda, pieces_, std::min<Index>(y.rows, 16), carries,
                                  View<const D>(sums), weights.alpha, y.data, y.ld);
  }

  ProductRows<D> a_;
  Index pieces_;
};

template <class D>
void spmm_row_major(Cuda& cuda, ProductRows<D> a, Index longest_row, View<const D> x, View<D> y,
                    Weights<D> weights) {
  const RowMajorProduct<D> product(a, longest_row);
  const Index panel = std::min(product.widest_panel(), y.rows);
  D* const scratch = cuda.workspace<D>(product.scratch(panel));
  for (Index j = 0; j < y.rows; j += panel) {
    const Index width = std::min(panel, y.rows - j);
    product.multiply(cuda, x.block(j, 0, width, x.columns), y.block(j, 0, width, y.columns),
                     weights, scratch);
  }
}

}  // namespace starling::codelets
