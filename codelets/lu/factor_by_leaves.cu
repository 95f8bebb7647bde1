// Our own panel with partial pivoting, with cuBLAS between its leaves. A leaf takes a thread block
// for each 256 or 512 rows, so most multiprocessors stay free for the update beside it. The blocks
// form a cluster where the card has those and they are few, and a cooperative grid otherwise. A
// panel with more rows than the card can hold blocks for at once, 67,584 on an H100, goes to
// cuSOLVER.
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
  LeafPanel(Cuda& cuda, View<T> panel)
      : cuda_(cuda), panel_(panel), cluster_blocks_(largest_cluster(blocks_for(panel.rows, 1))) {
    const Index blocks = blocks_for(panel.rows, 2);
    const Index letters = blocks > cluster_blocks_ ? blocks * ByMailbox::letters_per_block : 0;
    scratch_ = reinterpret_cast<Scratch*>(
        cuda.workspace<std::byte>(sizeof(Scratch) + letters * sizeof(Letter)));
    if (letters > 0)
      check(cudaMemsetAsync(scratch_ + 1, 0, letters * sizeof(Letter), cuda.stream()));
  }

  /// All of a leaf's thread blocks must be on the GPU together.
  static bool fits(const Cuda& cuda, Index rows) {
    if (blocks_for(rows, 2) == 1) return true;
    int per_multiprocessor = 0;
    check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(
        &per_multiprocessor, leaf::factor_leaf<D, 2, ByMailbox>, block_threads, 0));
    return cuda.launches_cooperatively() &&
           blocks_for(rows, 2) <= per_multiprocessor * cuda.multiprocessors();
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
  using D = Device<T>;
  using ByMailbox = leaf::ByMailbox<D>;
  using InCluster = leaf::InCluster<D>;

  /// The mailbox follows it.
  struct alignas(Letter) Scratch {
    std::int64_t one_based[widest_panel];
    Pivot moves[leaf::leaf_columns];
  };

  static Index blocks_for(Index rows, int thread_rows) {
    return divide_up(rows, thread_rows * block_threads);
  }

  /// 1 where there are no clusters, or one block will do.
  static int largest_cluster(Index blocks) {
    if (blocks == 1 || !STARLING_HAS_CLUSTERS) return 1;
    int largest = InCluster::most_blocks;
    for (const auto kernel :
         {leaf::factor_leaf<D, 1, InCluster>, leaf::factor_leaf<D, 2, InCluster>}) {
      cudaFuncAttributes built{};
      check(cudaFuncGetAttributes(&built, kernel));
      if (built.ptxVersion < 90) return 1;
      check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, inbox_bytes));
      check(cudaFuncSetAttribute(kernel, cudaFuncAttributeNonPortableClusterSizeAllowed, 1));
      const cudaLaunchConfig_t launch{dim3(InCluster::most_blocks), dim3(block_threads),
                                      inbox_bytes};
      int size = 0;
      check(cudaOccupancyMaxPotentialClusterSize(&size, kernel, &launch));
      largest = std::min(largest, size);
    }
    return std::max(largest, 1);
  }

  void factor_leaf(Index first, Index count) {
    const View<T> rows = panel_.block(first, 0, panel_.rows - first, panel_.columns);
    const View<T> columns = rows.block(0, first, rows.rows, count);
    if (blocks_for(rows.rows, 1) <= cluster_blocks_) {
      launch<1>(columns, first, InCluster{});
    } else if (blocks_for(rows.rows, 2) <= cluster_blocks_) {
      launch<2>(columns, first, InCluster{});
    } else {
      launch<2>(columns, first,
                ByMailbox{reinterpret_cast<Letter*>(scratch_ + 1), narrow(first) + 1U});
    }
    const View<const Pivot> made = view(scratch_->moves, count, 1);
    SwapRows<T>::cuda(cuda_, {&made, 1}, {&rows, 1});
  }

  template <int ThreadRows, class Election>
  void launch(View<T> columns, Index first, Election election) {
    const unsigned blocks = narrow(blocks_for(columns.rows, ThreadRows));
    cudaLaunchAttribute together{.id = cudaLaunchAttributeCooperative, .val = {.cooperative = 1}};
    cudaLaunchConfig_t launch{dim3(blocks),   dim3(block_threads), 0,
                              cuda_.stream(), &together,           blocks > 1 ? 1U : 0U};
    if (std::same_as<Election, InCluster> && blocks > 1) {
      together = {.id = cudaLaunchAttributeClusterDimension, .val = {.clusterDim = {blocks, 1, 1}}};
      launch.dynamicSmemBytes = inbox_bytes;
    }
    check(cudaLaunchKernelEx(&launch, leaf::factor_leaf<D, ThreadRows, Election>,
                             on_device(columns), narrow(first), election, +scratch_->moves,
                             scratch_->one_based + first));
  }

  static constexpr int inbox_bytes = sizeof(typename InCluster::Inbox);

  Cuda& cuda_;
  View<T> panel_;
  int cluster_blocks_;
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
