// A common way to be singular to working precision, which no residual reveals.
#pragma once

#include <numeric>

#include "api/solve/host_matrix.hpp"

namespace starling::api {

/// A row in a group of unknowns that can all move by one amount without changing A·x by more than
/// `tiny` times the rows' sizes, because only such entries tie the group to the others.
template <Scalar T>
std::optional<Index> find_floating_row(const HostMatrix<T>& a, const std::vector<double>& row_sizes,
                                       double tiny) {
  const Index n = std::ssize(row_sizes);
  const auto is_tiny = [&](Index row, auto value) {
    return std::abs(value) <= tiny * row_sizes[row];
  };
  bool has_tiny = false;
  a.for_each_entry(
      [&](Index i, Index, T value) { has_tiny |= value != T{0} && is_tiny(i, value); });
  if (!has_tiny) return std::nullopt;

  std::vector<Index> parent(n);  // A union-find forest of the groups.
  std::iota(parent.begin(), parent.end(), 0);
  const auto group = [&](Index i) {
    while (parent[i] != i) i = parent[i] = parent[parent[i]];
    return i;
  };
  a.for_each_entry([&](Index i, Index j, T value) {
    if (!is_tiny(i, value) && !is_tiny(j, a.at(j, i))) parent[group(i)] = group(j);
  });

  std::vector<Double<T>> sums(n);
  std::vector<bool> is_linked(n);
  std::vector<bool> is_held(n);
  a.for_each_entry([&](Index i, Index j, T value) {
    if (group(i) == group(j)) {
      sums[i] += value;
    } else if (value != T{0}) {
      (is_tiny(i, value) ? is_linked : is_held)[group(i)] = true;
    }
  });
  for (Index i = 0; i < n; ++i) {
    if (!is_tiny(i, sums[i])) is_held[group(i)] = true;
  }
  for (Index i = 0; i < n; ++i) {
    if (is_linked[i] && !is_held[i]) return i;
  }
  return std::nullopt;
}

}  // namespace starling::api
