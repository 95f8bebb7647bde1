// Groups the nodes of a graph into aggregates, each of which becomes a node of the next level. An
// aggregate grows around a root, and no two roots are within two ties of each other.
#pragma once

#include "codelets/multigrid/arrays.hpp"

namespace starling::codelets {

/// How strongly nodes are coupled to each other, from 0 to about 1. The diagonal is 0.
struct Couplings {
  Csr<float> sizes;
  /// Of each node. It is 0 for an isolated one, whose own row all but settles it, as a penalty's
  /// does, and which so needs no coarser level.
  Array<float> largest;
};

/// A threshold that is relative to the node's largest coupling suits stencils of any width.
STARLING_ANYWHERE inline bool is_strong(float size, float largest) { return size >= largest / 4; }

template <class Executor>
Couplings couplings_from(Executor& on, const Csr<float>& sizes) {
  Couplings couplings{sizes, on.template array<float>(sizes.rows)};
  const CsrEntries<float> graph = sizes.entries();
  float* const largest = couplings.largest.data;
  on.for_each(sizes.rows, [=] STARLING_ANYWHERE(Index i) {
    constexpr float negligible = 1e-4F;
    float most = negligible;
    for (int at = graph.begin(i); at < graph.end(i); ++at)
      most = graph.values[at] > most ? graph.values[at] : most;
    largest[i] = most > negligible ? most : 0;
  });
  return couplings;
}

/// For each coupling, the other node if they are tied, and otherwise the node itself. Each must
/// find the other strong, so that no aggregate starts across a jump in the coefficients.
template <class Executor>
Csr<std::int32_t> ties_of(Executor& on, const Couplings& couplings) {
  const CsrEntries<float> graph = couplings.sizes.entries();
  const float* const largest = couplings.largest.data;
  const auto ties = on.template array<std::int32_t>(couplings.sizes.values.size);
  std::int32_t* const tied = ties.data;
  on.for_each_entry(couplings.sizes, [=] STARLING_ANYWHERE(Index i, int at) {
    const int j = graph.column(at);
    const bool is_tie = largest[i] > 0 && largest[j] > 0 &&
                        is_strong(graph.values[at], largest[i]) &&
                        is_strong(graph.values[at], largest[j]);
    tied[at] = is_tie ? j : static_cast<std::int32_t>(i);
  });
  return couplings.sizes.with(ties);
}

struct Aggregates {
  static constexpr std::int32_t none = -1;

  Array<std::int32_t> of_node;  ///< `none` for an isolated one.
  Index count = 0;
};

/// Mixes the 31 bits of a node's number. No two nodes get the same result.
STARLING_ANYWHERE inline std::uint32_t scrambled(Index node) {
  constexpr std::uint32_t mask = 0x7fffffffU;
  std::uint32_t bits = static_cast<std::uint32_t>(node) * 0x9e3779b1U & mask;
  bits = (bits ^ bits >> 15U) * 0x85ebca6bU & mask;
  return bits ^ bits >> 13U;
}

// Both ways to find the roots return each one's own number, and `none` for the other nodes.

/// Vaněk, Mandel and Brezina's greedy pass, which packs a mesh's aggregates closely. On the host.
template <class Executor>
Array<std::int32_t> roots_in_order(Executor& on, const Csr<std::int32_t>& ties) {
  Array<std::int32_t> roots = filled_array(on, ties.rows, Aggregates::none);
  std::vector<bool> is_taken(ties.rows);
  for (std::int32_t i = 0; i < ties.rows; ++i) {
    const std::span tied(ties.values.data + ties.starts.data[i],
                         ties.values.data + ties.starts.data[i + 1]);
    if (is_taken[i] || std::ranges::any_of(tied, [&](int j) { return is_taken[j]; }) ||
        std::ranges::count(tied, i) == std::ssize(tied))
      continue;
    for (const int j : tied) is_taken[j] = true;
    is_taken[roots.data[i] = i] = true;
  }
  return roots;
}

/// Bell, Dalton and Olson's parallel independent set. In each round, an undecided node looks for
/// the highest key within two ties. It becomes a root if that is its own, and is out if a root's.
template <class Executor>
Array<std::int32_t> roots_in_parallel(Executor& on, const Csr<std::int32_t>& ties) {
  constexpr std::uint32_t out = 0;
  constexpr std::uint32_t root = ~0U;
  const Index n = ties.rows;
  const CsrEntries<std::int32_t> graph = ties.entries();
  const auto keys = on.template array<std::uint32_t>(n);
  const auto highest_keys = filled_array(on, n, std::uint32_t{1});
  std::uint32_t* const key = keys.data;
  std::uint32_t* const highest = highest_keys.data;  // Within one tie.
  const auto highest_around = [=] STARLING_ANYWHERE(const std::uint32_t* of, Index i) {
    std::uint32_t most = of[i];
    for (int at = graph.begin(i), end = graph.end(i); at < end; ++at)
      most = std::max(most, of[graph.values[at]]);
    return most;
  };

  bool goes_on = on.any(n, [=] STARLING_ANYWHERE(Index i) {
    bool has_tie = false;
    for (int at = graph.begin(i); at < graph.end(i); ++at) has_tie |= graph.values[at] != i;
    key[i] = has_tie ? scrambled(i) + 1 : out;
    return has_tie;
  });
  while (goes_on) {
    on.for_each(n, [=] STARLING_ANYWHERE(Index i) {
      if (highest[i] != root && highest[i] != out) highest[i] = highest_around(key, i);
    });
    goes_on = on.any(n, [=] STARLING_ANYWHERE(Index i) {
      if (key[i] == root || key[i] == out) return false;
      const std::uint32_t most = highest_around(highest, i);
      if (most != root && most != key[i]) return true;
      key[i] = most == root ? out : root;
      return false;
    });
  }
  Array<std::int32_t> roots = on.template array<std::int32_t>(n);
  std::int32_t* const own = roots.data;
  on.for_each(n, [=] STARLING_ANYWHERE(Index i) {
    own[i] = key[i] == root ? static_cast<std::int32_t>(i) : Aggregates::none;
  });
  return roots;
}

template <class Executor>
Aggregates aggregate(Executor& on, const Couplings& couplings) {
  constexpr std::int32_t none = Aggregates::none;
  const Index n = couplings.sizes.rows;
  const CsrEntries<float> graph = couplings.sizes.entries();
  const float* const largest = couplings.largest.data;
  const Csr<std::int32_t> ties = ties_of(on, couplings);
  const std::int32_t* const tied = ties.values.data;
  Array<std::int32_t> roots;  // Of each node's aggregate.
  if constexpr (Executor::is_host) {
    roots = roots_in_order(on, ties);
  } else {
    roots = roots_in_parallel(on, ties);
  }

  // A node joins the neighbour that it is most strongly coupled to: at first only a root that it
  // is tied to. Further couplings that are no ties grow fourfold with each step, so few follow.
  Array<std::int32_t> spare = on.template array<std::int32_t>(n);
  constexpr int most_passes = 8;
  bool some_are_left = true;
  for (int pass = 0; pass < most_passes && some_are_left; ++pass) {
    const std::int32_t* const before = roots.data;
    std::int32_t* const after = spare.data;
    some_are_left = on.any(n, [=] STARLING_ANYWHERE(Index i) {
      std::int32_t joined = before[i];
      float strongest = 0;
      for (int at = graph.begin(i); before[i] == none && largest[i] > 0 && at < graph.end(i);
           ++at) {
        const float size = graph.values[at];
        const std::int32_t other = before[pass == 0 ? tied[at] : graph.column(at)];
        if (other == none || size <= strongest || !is_strong(size, largest[i])) continue;
        strongest = size;
        joined = other;
      }
      after[i] = joined;
      return joined == none && largest[i] > 0;
    });
    std::swap(roots, spare);
  }

  // Those that are left stay alone. Aggregates are numbered in the order of their roots.
  const auto numbers = on.template array<std::int32_t>(n + 1);
  std::int32_t* const number = numbers.data;
  std::int32_t* const owner = roots.data;
  on.for_each(n, [=] STARLING_ANYWHERE(Index i) {
    if (owner[i] == none && largest[i] > 0) owner[i] = static_cast<std::int32_t>(i);
    number[i] = owner[i] == i ? 1 : 0;
  });
  const Index count = on.scan(numbers);
  on.for_each(n, [=] STARLING_ANYWHERE(Index i) {
    if (owner[i] != none) owner[i] = number[owner[i]];
  });
  return {roots, count};
}

}  // namespace starling::codelets
