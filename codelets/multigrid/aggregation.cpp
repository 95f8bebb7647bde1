#include "codelets/multigrid/aggregation.hpp"

#include "codelets/multigrid/sparse_algebra.hpp"

namespace starling::codelets {

Couplings::Couplings(SparseData<float> sizes) : sizes_(std::move(sizes)), largest_(sizes_.rows) {
  constexpr float negligible = 1e-4F;
  for (Index i = 0; i < sizes_.rows; ++i) {
    for_each_in_row(sizes_, i, [&](Index, float size) {
      if (size > negligible) largest_[i] = std::max(largest_[i], size);
    });
  }
}

bool Couplings::is_strong_for(Index node, double size) const { return size >= largest_[node] / 4; }

// Vaněk, Mandel and Brezina's greedy passes. Nodes start an aggregate together only if each finds
// the other strong, so that none reaches across a jump in the coefficients.
Aggregates aggregate(const Couplings& couplings) {
  const SparseData<float>& sizes = couplings.sizes();
  Aggregates result{std::vector(sizes.rows, Aggregates::none)};
  std::vector<std::int32_t>& owner = result.of_node;

  std::vector<Index> group;
  for (Index i = 0; i < sizes.rows; ++i) {
    if (owner[i] != Aggregates::none || couplings.is_isolated(i)) continue;
    group = {i};
    for_each_in_row(sizes, i, [&](Index j, float size) {
      if (couplings.is_strong_for(i, size) && couplings.is_strong_for(j, size) &&
          !couplings.is_isolated(j))
        group.push_back(j);
    });
    const auto is_free = [&](Index j) { return owner[j] == Aggregates::none; };
    if (group.size() == 1 || !std::ranges::all_of(group, is_free)) continue;
    for (const Index j : group) owner[j] = result.count;
    ++result.count;
  }

  // The others join the neighbour that they are most strongly tied to, or stay alone.
  const std::vector<std::int32_t> first_owner = owner;
  for (Index i = 0; i < sizes.rows; ++i) {
    if (owner[i] != Aggregates::none || couplings.is_isolated(i)) continue;
    float strongest = 0;
    for (const auto* const among : {&first_owner, &std::as_const(owner)}) {
      for_each_in_row(sizes, i, [&](Index j, float size) {
        if ((*among)[j] == Aggregates::none || !couplings.is_strong_for(i, size)) return;
        if (size <= strongest) return;
        strongest = size;
        owner[i] = (*among)[j];
      });
      if (strongest > 0) break;
    }
    if (strongest == 0) owner[i] = result.count++;
  }
  return result;
}

}  // namespace starling::codelets
