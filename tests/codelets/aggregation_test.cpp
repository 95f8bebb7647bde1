// The GPU's way to find the roots of aggregates, run on the host beside the host's own.
#include "codelets/multigrid/aggregation.hpp"

#include <set>

#include "codelets/multigrid/host_executor.hpp"
#include "tests/dense.hpp"

namespace starling::tests {
namespace {

using Neighbours = std::vector<std::set<std::int32_t>>;

/// Each node is tied to itself too.
Neighbours random_ties(Random& random) {
  Neighbours ties(between(random, 1, 300));
  const Index last = std::ssize(ties) - 1;
  for (Index i = 0; i <= last; ++i) ties[i].insert(narrow(i));
  for (Index count = between(random, 0, 3 * last); count > 0; --count) {
    const int i = narrow(between(random, 0, last));
    const int j = narrow(between(random, 0, last));
    ties[i].insert(j);
    ties[j].insert(i);
  }
  return ties;
}

TEST(Aggregation, RootsAreAMaximalSetThatLiesOverTwoTiesApart) {
  using namespace codelets;
  Random random(31);
  HostExecutor on(nullptr);
  for (int round = 0; round < 40; ++round) {
    const Neighbours ties = random_ties(random);
    const Index n = std::ssize(ties);
    std::vector<std::int32_t> starts{0};
    std::vector<std::int32_t> tied;
    for (const auto& row : ties) {
      tied.insert(tied.end(), row.begin(), row.end());
      starts.push_back(narrow(std::ssize(tied)));
    }
    const Csr<std::int32_t> graph{n, n, array_from_host(on, starts), {}, array_from_host(on, tied)};
    for (const auto& roots : {roots_in_order(on, graph), roots_in_parallel(on, graph)}) {
      for (Index i = 0; i < n; ++i) {
        std::set<std::int32_t> near;
        for (const int j : ties[i]) {
          std::ranges::copy_if(ties[j], std::inserter(near, near.end()),
                               [&](int k) { return roots.data[k] == k; });
        }
        EXPECT_EQ(near.empty(), ties[i].size() == 1);
        EXPECT_TRUE(roots.data[i] == Aggregates::none || near.size() == 1);
      }
    }
  }
}

}  // namespace
}  // namespace starling::tests
