// Our own panel with partial pivoting, with cuBLAS between its leaves. A leaf takes a thread block
// for each 512 rows, so most multiprocessors stay free for the update beside it. It needs no thread
// block clusters, and so is one path for all cards. A panel with more rows than the card can hold
// blocks for at once, 67,584 on an H100, goes to cuSOLVER.
#include "codelets/lu/eliminate.hpp"
#include "codelets/lu/factor_leaf.cuh"
#include "codelets/lu/factor_panel.hpp"
#include "codelets/lu/pivot_records.hpp"
#include "codelets/lu/swap_rows.hpp"

namespace starling::codelets {
namespace {

/// Halves the panel until a leaf is left, so that most of its arithmetic is in a few large GEMMs.
template <Scalar T>
class LeafPanel {
 public:
  LeafPanel(Cuda& cuda, View<T> panel) : cuda_(cuda), panel_(panel) {
    const Index letters = blocks_for(panel.rows) * leaf::Mailbox::letters_per_block;
    scratch_ = reinterpret_cast<Scratch*>(
        cuda.workspace<std::byte>(sizeof(Scratch) + letters * sizeof(Letter)));
    check(cudaMemsetAsync(scratch_ + 1, 0, letters * sizeof(Letter), cuda.stream()));
  }

  /// All of a leaf's thread blocks must be on the GPU together.
  static bool fits(const Cuda& cuda, Index rows) {
    int per_multiprocessor = 0;
    check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(
        &per_multiprocessor, leaf::factor_leaf<Device<T>>, block_threads, 0));
    return cuda.launches_cooperatively() &&
           blocks_for(rows) <= per_multiprocessor * cuda.multiprocessors();
  }

  void factor(Index first, Index count) {
    if (count <= leaf::leaf_columns) return factor_leaf(first, count);
    const Index left = round_up(divide_up(count, 2), leaf::leaf_columns);
    factor(first, left);
    update(first, left, count - left);
    factor(first + left, count - left);
  }

  /// Applies `count` factored columns to the `later` ones that follow them.
  void update(Index first, Index count, Index later) {
    const View<T> target = panel_.block(first, first + count, panel_.rows - first, later);
    eliminate<T>(cuda_, panel_.block(first, first, target.rows, count), {&target, 1});
  }

  [[nodiscard]] const std::int64_t* one_based() const { return scratch_->one_based; }

 private:
  /// The mailbox follows it.
  struct alignas(Letter) Scratch {
    std::int64_t one_based[widest_panel];
    Pivot moves[leaf::leaf_columns];
  };

  static Index blocks_for(Index rows) { return divide_up(rows, leaf::block_rows); }

  void factor_leaf(Index first, Index count) {
    const View<T> rows = panel_.block(first, 0, panel_.rows - first, panel_.columns);
    View<Device<T>> columns = on_device(rows.block(0, first, rows.rows, count));
    int offset = narrow(first);
    leaf::Mailbox mailbox{reinterpret_cast<Letter*>(scratch_ + 1)};
    Pivot* moves = scratch_->moves;
    std::int64_t* pivots = scratch_->one_based + first;
    void* arguments[] = {&columns, &offset, &mailbox, &moves, &pivots};
    // Toolkits before 12.5 lack the overload that takes the kernel by its own type.
    const auto* kernel = reinterpret_cast<const void*>(leaf::factor_leaf<Device<T>>);
    check(cudaLaunchCooperativeKernel(kernel, narrow(blocks_for(rows.rows)), block_threads,
                                      arguments, 0, cuda_.stream()));
    const View<const Pivot> made = view(moves, count, 1);
    SwapRows<T>::cuda(cuda_, {&made, 1}, {&rows, 1});
  }

  Cuda& cuda_;
  View<T> panel_;
  Scratch* scratch_;
};

}  // namespace

template <Scalar T>
void FactorByLeaves<T>::cuda(Cuda& cuda, View<T> panel, View<Pivot> pivots) {
  if (!LeafPanel<T>::fits(cuda, panel.rows)) return FactorPanel<T>::cuda(cuda, panel, pivots);
  LeafPanel<T> work(cuda, panel);
  work.factor(0, pivots.rows);
  if (panel.columns > pivots.rows) work.update(0, pivots.rows, panel.columns - pivots.rows);
  record_pivots(cuda, panel, work.one_based(), pivots);
}

STARLING_INSTANTIATE_CUDA(FactorByLeaves)

}  // namespace starling::codelets
