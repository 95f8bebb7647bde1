// Groups the nodes of a graph into aggregates, each of which becomes a node of the next level.
#pragma once

#include <starling/io.hpp>

namespace starling::codelets {

/// How strongly nodes are tied to each other, from 0 to about 1. It has no diagonal.
class Couplings {
 public:
  explicit Couplings(SparseData<float> sizes);

  [[nodiscard]] const SparseData<float>& sizes() const { return sizes_; }
  /// A node whose own row all but settles it, as a penalty's does, needs no coarser level.
  [[nodiscard]] bool is_isolated(Index node) const { return largest_[node] == 0; }
  /// Whether a coupling of that size is among the node's own strong ones. A threshold that is
  /// relative to the row suits stencils of any width.
  [[nodiscard]] bool is_strong_for(Index node, double size) const;

 private:
  SparseData<float> sizes_;
  std::vector<float> largest_;
};

struct Aggregates {
  static constexpr std::int32_t none = -1;

  std::vector<std::int32_t> of_node;  ///< `none` for an isolated one.
  std::int32_t count = 0;
};

Aggregates aggregate(const Couplings& couplings);

}  // namespace starling::codelets
