#include "codelets/multigrid/near_null_space.hpp"

namespace starling::codelets {
namespace {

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

/// Q·R of a block by Gram and Schmidt, twice, without the columns that depend on earlier ones. The
/// inner product has weights that add up to 1, so a constant column stays as it is.
template <Scalar T>
struct Basis {
  void factor(std::span<const T> block, std::span<const double> weights, Index count) {
    const Index rows = std::ssize(weights);
    const auto dot = [&](const T* left, const T* right) {
      T sum{0};
      for (Index i = 0; i < rows; ++i) sum += weights[i] * times(conjugated(left[i]), right[i]);
      return sum;
    };
    q.resize(rows * count);
    r.assign(count * count, 0);
    rank = 0;
    for (Index j = 0; j < count; ++j) {
      T* const v = &q[rank * rows];
      std::copy_n(&block[j * rows], rows, v);
      const double length = std::sqrt(std::real(dot(v, v)));
      for (Index pass = 0; pass < 2 * rank; ++pass) {
        const Index k = pass % rank;
        const T part = dot(&q[k * rows], v);
        for (Index i = 0; i < rows; ++i) v[i] -= times(part, q[k * rows + i]);
        r[k * count + j] += part;
      }
      const double left = std::sqrt(std::real(dot(v, v)));
      if (!(left > 1e-10 * length)) continue;
      for (Index i = 0; i < rows; ++i) v[i] /= left;
      r[rank++ * count + j] = left;
    }
  }

  std::vector<T> q;  ///< Column after column.
  std::vector<T> r;  ///< Row after row.
  Index rank = 0;
};

}  // namespace

template <Scalar T>
NearNullSpace<T>::NearNullSpace(Index rows, View<const T> given)
    : count(std::max<Index>(given.columns, 1)), entries(rows * count, 1) {
  for (Index j = 0; j < given.columns; ++j) {
    double largest = std::numeric_limits<double>::min();
    for (Index i = 0; i < rows; ++i) largest = std::max(largest, std::abs(given(i, j)));
    for (Index i = 0; i < rows; ++i) entries[i * count + j] = given(i, j) / largest;
  }
  const Index step = rows_per_node(given);
  for (Index end = step; end <= rows; end += step) node_start.push_back(end);
}

template <Scalar T>
SparseData<T> NearNullSpace<T>::coarsen(const Aggregates& aggregates,
                                        std::span<const double> weights) {
  SparseData<T> membership{std::ssize(weights), aggregates.count};
  for (Index node = 0; node < nodes(); ++node) {
    for (Index i = node_start[node]; i < node_start[node + 1]; ++i) {
      if (aggregates.of_node[node] != Aggregates::none)
        membership.column_index.push_back(aggregates.of_node[node]);
      membership.row_start.push_back(std::ssize(membership.column_index));
    }
  }
  membership.values.resize(membership.column_index.size());
  const SparseData<T> members = adjoint_of(membership);

  NearNullSpace coarse;
  coarse.count = count;
  SparseData<T> adjoint{0, membership.rows};
  Basis<T> basis;
  std::vector<T> block;
  std::vector<double> shares;
  for (Index a = 0; a < aggregates.count; ++a) {
    const std::span rows(members.column_index.begin() + members.row_start[a],
                         members.column_index.begin() + members.row_start[a + 1]);
    double total = std::numeric_limits<double>::min();
    for (const Index i : rows) total += weights[i];
    shares.clear();
    for (const Index i : rows) shares.push_back(weights[i] / total);
    block.clear();
    for (Index j = 0; j < count; ++j) {
      for (const Index i : rows) block.push_back(entries[i * count + j]);
    }
    basis.factor(block, shares, count);
    for (Index k = 0; k < basis.rank; ++k) {
      adjoint.column_index.insert(adjoint.column_index.end(), rows.begin(), rows.end());
      for (const T entry : std::span(basis.q).subspan(k * rows.size(), rows.size()))
        adjoint.values.push_back(conjugated(entry));
      adjoint.row_start.push_back(std::ssize(adjoint.values));
    }
    coarse.entries.insert(coarse.entries.end(), basis.r.begin(),
                          basis.r.begin() + basis.rank * count);
    if (basis.rank > 0) coarse.node_start.push_back(adjoint.rows += basis.rank);
  }
  *this = std::move(coarse);
  return adjoint_of(adjoint);
}

template struct NearNullSpace<double>;
template struct NearNullSpace<std::complex<double>>;

}  // namespace starling::codelets
