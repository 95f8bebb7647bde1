// Vectors that a Krylov method keeps side by side, in one tile for each row block.
#pragma once

#include "algorithms/krylov/frame.hpp"
#include "codelets/elementwise/scale_add.hpp"
#include "codelets/krylov/gram_schmidt.hpp"
#include "codelets/sparse/adjoint_product.hpp"

namespace starling::algorithms {

template <Scalar T>
class Basis {
 public:
  Basis(KrylovFrame<T>& frame, const RowBlocks<T>& a, Index columns) : frame_(frame), a_(a) {
    for (Index i = 0; i < a.cuts.count(); ++i) {
      tiles_.push_back(a.template new_tile<T>(frame.graph(), i, a.cuts[i].size, columns));
      parts_.push_back(a.template new_tile<T>(frame.graph(), i, columns));
      // A tile that is written in pieces is fetched first, and would cross the bus.
      if (a.blocks[i].placement == Placement::gpu)
        codelets::scale(frame.graph(), a.step_hints(i), tiles_.back(), T{0});
    }
  }

  /// A step must use it as `in` or `in_out`, since it shares its tiles with the other columns.
  [[nodiscard]] Blocks<T> column(Index j) const {
    Blocks<T> blocks;
    for (const Tile<T>& tile : tiles_) blocks.push_back(tile.block(0, j, tile.rows, 1));
    return blocks;
  }

  /// w −= V·h, and then parts = Vᴴ·w, for as many of the first columns V as those two have rows.
  /// Either may be left out.
  void project(Gate gate, const Tile<T>& h, const Blocks<T>& w, const Tile<T>& parts) const {
    const Index columns = std::max(h.rows, parts.rows);
    const bool is_summed = parts.data && tiles_.size() > 1;
    Blocks<T> terms;
    for (Index i = 0; i < std::ssize(tiles_); ++i) {
      terms.push_back(is_summed ? parts_[i].rows_before(columns) : parts);
      codelets::gram_schmidt(frame_.graph(), a_.step_hints(i),
                             tiles_[i].block(0, 0, w[i].rows, columns), h, w[i], terms.back(),
                             frame_.state(), gate);
    }
    if (!is_summed) return;
    frame_.graph().template submit<codelets::AddTerms<T>>(
        a_.step_hints(0), runtime::read<T>(terms), std::vector<Index>(terms.size()), write(parts));
  }

 private:
  KrylovFrame<T>& frame_;
  const RowBlocks<T>& a_;
  Blocks<T> tiles_;
  Blocks<T> parts_;  // Each block's share of Vᴴ·w.
};

}  // namespace starling::algorithms
