#include "algorithms/krylov/operator.hpp"

#include "codelets/sparse/adjoint_product.hpp"

namespace starling::algorithms {
namespace {

using codelets::RowsOfProduct;

template <Scalar T>
class MatrixOperator final : public Operator<T> {
 public:
  explicit MatrixOperator(const RowBlocks<T>& a) : a_(a) {
    for (const Range group : a.groups) {
      Range halo{a.cuts[group.first].first, 0};
      for (const RowBlock<T>& block : std::span(a.blocks).subspan(group.first, group.size)) {
        if (block.columns.size == 0) continue;
        const Index first = std::min(halo.first, block.columns.first);
        halo = {first, std::max(halo.end(), block.columns.end()) - first};
      }
      halos_.resize(halos_.size() + group.size, halo);
    }
  }

  std::vector<RowsOfProduct<T>> times(const Blocks<T>& v) override {
    std::vector<RowsOfProduct<T>> all;
    for (Index i = 0; i < a_.cuts.count(); ++i) all.push_back(block_times(i, v));
    return all;
  }

 private:
  // A block of a product waits only for its neighbours, where the matrix is banded. Of another
  // rank's block, all blocks of this rank take the same part, so that it is sent once.
  [[nodiscard]] RowsOfProduct<T> block_times(Index i, const Blocks<T>& v) const {
    const Cuts& cuts = a_.cuts;
    const RowBlock<T>& block = a_.blocks[i];
    const Range columns = block.columns.size > 0 ? block.columns : cuts[i];
    RowsOfProduct<T> rows{block.rows_for_solvers(), block.dense_for_solvers()};
    for (Index j = cuts.piece_of(columns.first); j <= cuts.piece_of(columns.end() - 1); ++j) {
      const Range needed = a_.blocks[j].rank == block.rank ? columns : halos_[i];
      // The body copies pieces that lie apart, as those of other ranks do.
      const Range part = a_.groups.size() > 1 ? intersection(cuts[j], needed) : cuts[j];
      if (rows.v.empty()) rows.first_column = part.first;
      rows.v.push_back(v[j].block(part.first - cuts[j].first, 0, part.size, 1));
    }
    return rows;
  }

  const RowBlocks<T>& a_;
  std::vector<Range> halos_;  // For each block, the columns that its rank reads.
};

template <Scalar T>
class AdjointOperator final : public Operator<T> {
 public:
  AdjointOperator(Graph& graph, const RowBlocks<T>& a)
      : graph_(graph), a_(a), product_(a.new_vector(graph)) {
    for (Index i = 0; i < a.cuts.count() && a.cuts.count() > 1; ++i) {
      terms_.push_back(a.template new_tile<T>(graph, i, a.blocks[i].columns.size));
    }
  }

  std::vector<RowsOfProduct<T>> times(const Blocks<T>& v) override {
    if (terms_.empty()) multiply(0, v[0], product_[0], 0);
    for (Index i = 0; i < std::ssize(terms_); ++i) {
      if (terms_[i].rows > 0) multiply(i, v[i], terms_[i], a_.blocks[i].columns.first);
    }
    std::vector<RowsOfProduct<T>> all;
    for (Index j = 0; j < a_.cuts.count(); ++j) {
      if (!terms_.empty()) add_up(j);
      all.push_back({.v = {product_[j]}});
    }
    return all;
  }

 private:
  void multiply(Index i, const Tile<T>& v, const Tile<T>& term, Index first_column) {
    const RowBlock<T>& block = a_.blocks[i];
    graph_.submit<codelets::AdjointProduct<T>>(a_.step_hints(i), read(block.rows_for_solvers()),
                                               read(block.dense_for_solvers()), read(v),
                                               write(term), first_column);
  }

  void add_up(Index j) {
    Blocks<T> parts;
    std::vector<Index> offsets;
    for (Index i = 0; i < std::ssize(terms_); ++i) {
      const Range part = intersection(a_.blocks[i].columns, a_.cuts[j]);
      if (part.size <= 0) continue;
      parts.push_back(terms_[i].block(part.first - a_.blocks[i].columns.first, 0, part.size, 1));
      offsets.push_back(part.first - a_.cuts[j].first);
    }
    graph_.submit<codelets::AddTerms<T>>(a_.step_hints(j), runtime::read<T>(parts), offsets,
                                         write(product_[j]));
  }

  Graph& graph_;
  const RowBlocks<T>& a_;
  Blocks<T> product_;
  Blocks<T> terms_;  // One for each block, if there are several.
};

}  // namespace

template <Scalar T>
std::unique_ptr<Operator<T>> matrix_operator(const RowBlocks<T>& a) {
  return std::make_unique<MatrixOperator<T>>(a);
}

template <Scalar T>
std::unique_ptr<Operator<T>> adjoint_operator(Graph& graph, const RowBlocks<T>& a) {
  return std::make_unique<AdjointOperator<T>>(graph, a);
}

STARLING_INSTANTIATE_FUNCTION(matrix_operator)
STARLING_INSTANTIATE_FUNCTION(adjoint_operator)

}  // namespace starling::algorithms
