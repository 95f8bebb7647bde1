// The vectors that a level's smoother cannot reduce, and that the next level must so reproduce.
#pragma once

#include "codelets/multigrid/aggregation.hpp"

namespace starling::codelets {

template <class D>
struct NearNullSpace {
  Index count = 1;
  Array<D> entries;  ///< Row after row.
  /// A node is a run of rows that stay together, such as the displacements of one point. With one
  /// vector this is empty, and each row is a node.
  Array<std::int32_t> node_of_row;
  Index nodes = 0;
};

/// A mesh with m unknowns at each point, in turn, has m translations: each is zero but in every
/// m-th row.
template <Scalar T>
Index rows_per_node(View<const T> vectors) {
  constexpr Index most = 6;
  for (Index m = std::min(most, vectors.columns); m > 1; --m) {
    std::vector<bool> has_translation(m);
    for (Index j = 0; j < vectors.columns && vectors.rows % m == 0; ++j) {
      Index first = 0;
      while (first < m && vectors(first, j) == T{0}) ++first;
      bool is_translation = first < m;
      for (Index i = 0; i < vectors.rows && is_translation; ++i)
        is_translation = (vectors(i, j) != T{0}) == (i % m == first);
      if (is_translation) has_translation[first] = true;
    }
    if (std::ranges::count(has_translation, true) == m) return m;
  }
  return 1;
}

/// Takes the columns of `given`, in host memory, or a constant if it has none.
template <class Executor, Scalar T>
NearNullSpace<Plain<T>> first_near_null_space(Executor& on, Index rows, View<const T> given) {
  const Index count = given.columns;
  if (count == 0) return {1, filled_array(on, rows, Plain<T>{1}), {}, rows};
  std::vector<Plain<T>> entries(rows * count);
  for (Index j = 0; j < count; ++j) {
    double largest = std::numeric_limits<double>::min();
    for (Index i = 0; i < rows; ++i) largest = std::max(largest, std::abs(given(i, j)));
    for (Index i = 0; i < rows; ++i) entries[i * count + j] = plain(given(i, j) / largest);
  }
  const Index step = rows_per_node(given);
  std::vector<std::int32_t> nodes(count > 1 ? rows : 0);
  for (Index i = 0; i < std::ssize(nodes); ++i) nodes[i] = narrow(i / step);
  return {count, array_from_host(on, entries), array_from_host(on, nodes), rows / step};
}

/// The vectors' rows in one aggregate.
template <class D>
struct AggregateBlock {
  const std::int32_t* rows;
  int height;
  Index count;
  D* entries;
  const double* weights;

  /// Q·R by Gram and Schmidt, twice, without the columns that depend on earlier ones. Q overwrites
  /// the first columns, and their number is returned. The inner product's weights add up to 1, so a
  /// constant column stays as it is. `r` is square, and goes row after row.
  STARLING_ANYWHERE int factor(D* r) const {
    double total = std::numeric_limits<double>::min();
    for (int i = 0; i < height; ++i) total += weights[rows[i]];
    const auto dot = [&](Index left, Index right) {
      D sum{};
      for (int i = 0; i < height; ++i)
        sum = sum + weights[rows[i]] / total * (conjugate(at(i, left)) * at(i, right));
      return sum;
    };
    for (Index k = 0; k < count * count; ++k) r[k] = D{};
    int rank = 0;
    for (Index j = 0; j < count; ++j) {
      for (int i = 0; i < height; ++i) at(i, rank) = at(i, j);
      const double length = std::sqrt(real_part(dot(rank, rank)));
      for (int pass = 0; pass < 2 * rank; ++pass) {
        const int k = pass % rank;
        const D part = dot(k, rank);
        for (int i = 0; i < height; ++i) at(i, rank) = at(i, rank) - part * at(i, k);
        r[k * count + j] = r[k * count + j] + part;
      }
      const double left = rank == 0 ? length : std::sqrt(real_part(dot(rank, rank)));
      if (!(left > 1e-10 * length)) continue;
      for (int i = 0; i < height; ++i) at(i, rank) = 1 / left * at(i, rank);
      r[rank++ * count + j] = D{left};
    }
    return rank;
  }

  [[nodiscard]] STARLING_ANYWHERE D& at(int i, Index j) const {
    return entries[rows[i] * count + j];
  }
};

/// Its columns are a basis for the vectors on each aggregate. `space` then becomes the next
/// level's. `weights` are those of the rows, in the basis's inner product.
template <class Executor, class D>
Csr<D> tentative_prolongator(Executor& on, NearNullSpace<D>& space, const Aggregates& aggregates,
                             const Array<double>& weights) {
  const Index n = weights.size;
  const Index count = space.count;
  const auto owners = on.template array<std::int32_t>(n);
  std::int32_t* const owner = owners.data;
  const std::int32_t* const node = space.node_of_row.data;
  const std::int32_t* const of_node = aggregates.of_node.data;
  on.for_each(n, [=] STARLING_ANYWHERE(Index i) { owner[i] = of_node[count > 1 ? node[i] : i]; });

  const Csr<double> membership = on.adjoint(selection_matrix(on, owners, aggregates.count));
  const CsrEntries<double> members = membership.entries();
  const Array<D> triangles = on.template array<D>(aggregates.count * count * count);
  const auto first_columns = on.template array<std::int32_t>(aggregates.count + 1);
  std::int32_t* const first = first_columns.data;
  D* const q = space.entries.data;
  D* const r = triangles.data;
  const double* const weight = weights.data;
  on.for_each(aggregates.count, [=] STARLING_ANYWHERE(Index g) {
    const AggregateBlock<D> block{members.indices + members.begin(g),
                                  members.end(g) - members.begin(g), count, q, weight};
    first[g] = block.factor(r + g * count * count);
  });
  const Index columns = on.scan(first_columns);

  const auto lengths = on.template array<std::int32_t>(n + 1);
  std::int32_t* const starts = lengths.data;
  on.for_each(n, [=] STARLING_ANYWHERE(Index i) {
    starts[i] = owner[i] < 0 ? 0 : first[owner[i] + 1] - first[owner[i]];
  });
  Csr<D> tentative = csr_with_lengths<D>(on, lengths, columns);
  std::int32_t* const indices = tentative.indices.data;
  D* const values = tentative.values.data;
  on.for_each(tentative.rows, [=] STARLING_ANYWHERE(Index i) {
    for (int k = 0; k < starts[i + 1] - starts[i]; ++k) {
      indices[starts[i] + k] = first[owner[i]] + k;
      values[starts[i] + k] = q[i * count + k];
    }
  });

  space = {count, on.template array<D>(columns * count),
           on.template array<std::int32_t>(count > 1 ? columns : 0),
           count > 1 ? aggregates.count : columns};
  D* const coarse = space.entries.data;
  std::int32_t* const coarse_node = space.node_of_row.data;
  on.for_each(aggregates.count, [=] STARLING_ANYWHERE(Index g) {
    for (Index k = 0; k < (first[g + 1] - first[g]) * count; ++k)
      coarse[first[g] * count + k] = r[g * count * count + k];
    for (int i = first[g]; i < first[g + 1] && count > 1; ++i)
      coarse_node[i] = static_cast<std::int32_t>(g);
  });
  return tentative;
}

}  // namespace starling::codelets
