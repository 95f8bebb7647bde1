#include "algorithms/krylov/operator.hpp"

#include "algorithms/krylov/frame.hpp"
#include "codelets/sparse/adjoint_product.hpp"

namespace starling::algorithms {
namespace {

using codelets::RowsOfProduct;

Range covering(Range a, Range b) {
  const Index first = std::min(a.first, b.first);
  return {first, std::max(a.end(), b.end()) - first};
}

template <Scalar T>
class MatrixOperator final : public Operator<T> {
 public:
  explicit MatrixOperator(const RowBlocks<T>& a) : a_(a) {
    for (const Range group : a.groups) {
      Range halo{a.cuts[group.first].first, 0};
      for (const RowBlock<T>& block : std::span(a.blocks).subspan(group.first, group.size)) {
        if (block.columns.size > 0) halo = covering(halo, block.columns);
      }
      halos_.resize(halos_.size() + group.size, halo);
    }
  }

  std::vector<RowsOfProduct<T>> times(Gate /*gate*/, const Blocks<T>& v) override {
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

/// Row blocks add their parts of Aᴴ·v to terms, which are then added up. A term covers the columns
/// of its blocks. In a banded or dense matrix each block has its own. Where columns are scattered,
/// that would take a whole vector for each block, so neighbours take turns at one term.
template <Scalar T>
class AdjointOperator final : public Operator<T> {
 public:
  AdjointOperator(Graph& graph, const RowBlocks<T>& a)
      : graph_(graph), a_(a), product_(a.new_vector(graph)) {
    for (Index i = 0; i < a.cuts.count() && a.cuts.count() > 1; ++i) {
      const Range columns = a.blocks[i].columns;
      if (columns.size == 0) continue;
      if (terms_.empty() || !is_open_to(terms_.back(), a.blocks[i])) terms_.push_back({columns});
      terms_.back().columns = covering(terms_.back().columns, columns);
      terms_.back().rows += a.cuts[i].size;
      terms_.back().blocks.push_back(i);
    }
    for (Term& term : terms_)
      term.sum = a.template new_tile<T>(graph, term.blocks[0], term.columns.size);
  }

  std::vector<RowsOfProduct<T>> times(Gate /*gate*/, const Blocks<T>& v) override {
    if (a_.cuts.count() == 1) multiply(0, v[0], write(product_[0]), 0);
    for (const Term& term : terms_) {
      for (const Index i : term.blocks)
        multiply(i, v[i], i == term.blocks[0] ? write(term.sum) : update(term.sum),
                 term.columns.first);
    }
    std::vector<RowsOfProduct<T>> all;
    for (Index j = 0; j < a_.cuts.count(); ++j) {
      if (a_.cuts.count() > 1) add_up(j);
      all.push_back({.v = {product_[j]}});
    }
    return all;
  }

 private:
  struct Term {
    Range columns;
    Index rows = 0;
    std::vector<Index> blocks;
    Tile<T> sum;
  };

  /// All terms thus take at most eight vectors, and one more for each rank. Ranks must agree on the
  /// terms, so this may use only what all know of a block.
  [[nodiscard]] bool is_open_to(const Term& term, const RowBlock<T>& next) const {
    return term.columns.size > 8 * term.rows && !next.dense.data &&
           next.rank == a_.blocks[term.blocks[0]].rank;
  }

  void multiply(Index i, const Tile<T>& v, runtime::Use<T> sum, Index first_column) {
    const RowBlock<T>& block = a_.blocks[i];
    graph_.submit<codelets::AdjointProduct<T>>(
        a_.step_hints(i), read(block.rows_for_solvers()), read(block.dense_for_solvers()), read(v),
        sum, first_column, sum.access.mode == runtime::Mode::update);
  }

  void add_up(Index j) {
    Blocks<T> parts;
    std::vector<Index> offsets;
    for (const Term& term : terms_) {
      const Range part = intersection(term.columns, a_.cuts[j]);
      if (part.size <= 0) continue;
      parts.push_back(term.sum.block(part.first - term.columns.first, 0, part.size, 1));
      offsets.push_back(part.first - a_.cuts[j].first);
    }
    graph_.submit<codelets::AddTerms<T>>(a_.step_hints(j), runtime::read<T>(parts), offsets,
                                         write(product_[j]));
  }

  Graph& graph_;
  const RowBlocks<T>& a_;
  Blocks<T> product_;
  std::vector<Term> terms_;  // None if there is only one block.
};

template <Scalar T>
class CallersOperator final : public Operator<T> {
 public:
  CallersOperator(KrylovFrame<T>& frame, const codelets::CallersRoutines<T>& routines)
      : frame_(frame), routines_(routines), product_(frame.new_vector()) {}

  std::vector<RowsOfProduct<T>> times(Gate gate, const Blocks<T>& v) override {
    frame_.call(routines_, gate, v, product_);
    std::vector<RowsOfProduct<T>> all;
    for (const Tile<T>& block : product_) all.push_back({.v = {block}});
    return all;
  }

 private:
  KrylovFrame<T>& frame_;
  codelets::CallersRoutines<T> routines_;
  Blocks<T> product_;
};

}  // namespace

template <Scalar T>
std::unique_ptr<Operator<T>> operator_for(KrylovFrame<T>& frame, const KrylovJob<T>& job) {
  if (job.product.any()) return std::make_unique<CallersOperator<T>>(frame, job.product);
  return std::make_unique<MatrixOperator<T>>(job.a);
}

template <Scalar T>
std::unique_ptr<Operator<T>> adjoint_operator(Graph& graph, const RowBlocks<T>& a) {
  return std::make_unique<AdjointOperator<T>>(graph, a);
}

STARLING_INSTANTIATE_FUNCTION(operator_for)
STARLING_INSTANTIATE_FUNCTION(adjoint_operator)

}  // namespace starling::algorithms
