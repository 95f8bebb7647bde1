// What the entries say of a matrix that is singular to working precision. If it is not really
// singular, its system has just one solution, which a small residual may be far from.
#pragma once

#include <fmt/format.h>

#include <numeric>

#include "api/solve/host_matrix.hpp"

namespace starling::api {

/// A union-find forest over the rows.
class RowGroups {
 public:
  explicit RowGroups(Index n) : parent_(n) { std::iota(parent_.begin(), parent_.end(), 0); }

  Index operator()(Index i) {
    while (parent_[i] != i) i = parent_[i] = parent_[parent_[i]];
    return i;
  }
  void join(Index i, Index j) { parent_[(*this)(i)] = (*this)(j); }

 private:
  std::vector<Index> parent_;
};

/// By Shivakumar and Chew's theorem: no diagonal entry is smaller than the rest of its row
/// together, and from each row a chain of entries leads to one where it is larger. That holds for
/// diffusion with a value fixed somewhere, whatever the coefficients. False if that was not shown.
template <Scalar T>
bool is_regular_by_dominance(const HostMatrix<T>& a) {
  constexpr double rounding = 64 * std::numeric_limits<Real<T>>::epsilon();
  const Index n = a.order();
  const std::vector<T> diagonal = a.diagonal();
  std::vector<double> others(n);  // Over the diagonal.
  a.for_each_entry([&](Index i, Index j, T value) {
    if (i != j && value != T{0}) others[i] += std::abs(value) / double{std::abs(diagonal[i])};
  });
  if (!std::ranges::all_of(others, [&](double sum) { return sum <= 1 + rounding; })) return false;

  RowGroups group(n);
  a.for_each_entry([&](Index i, Index j, T value) {
    if (value != T{0} && a.at(j, i) != T{0}) group.join(i, j);
  });
  std::vector<bool> is_held(n);
  for (Index i = 0; i < n; ++i) {
    if (diagonal[i] != T{0} && others[i] < 1 - std::sqrt(rounding)) is_held[group(i)] = true;
  }
  // For entries without a mirror image, such as those towards a row that only fixes a value.
  a.for_each_entry([&](Index i, Index j, T value) {
    if (value != T{0} && is_held[group(j)]) is_held[group(i)] = true;
  });
  for (Index i = 0; i < n; ++i) {
    if (!is_held[group(i)]) return false;
  }
  return true;
}

/// Under this share of its row's largest, an entry is lost in the rounding of the others.
template <Scalar T>
inline constexpr double weakest_tie = DoubleScalar<T> ? 2e-13
                                                      : 16 * std::numeric_limits<float>::epsilon();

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

  RowGroups group(n);
  a.for_each_entry([&](Index i, Index j, T value) {
    if (!is_tiny(i, value) && !is_tiny(j, a.at(j, i))) group.join(i, j);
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

/// Why no solution can be trusted, if the entries show that. It looks for groups whose ties are up
/// to `strongest`, in five steps from `weakest_tie`.
template <Scalar T>
std::optional<std::string> hidden_error(const HostMatrix<T>& a,
                                        const std::vector<double>& row_sizes,
                                        double strongest = 0) {
  for (int i = 0; i <= (strongest > weakest_tie<T> ? 4 : 0); ++i) {
    const double tiny = weakest_tie<T> * std::pow(strongest / weakest_tie<T>, i / 4.0);
    if (const auto row = find_floating_row(a, row_sizes, tiny)) {
      return fmt::format(
          "the unknowns around row {} are tied to the others so weakly that the residual hides "
          "their error",
          *row + 1);
    }
  }
  return {};
}

/// For a matrix on which an iteration finds no solution for a random right-hand side: false if the
/// entries show it to be regular, or to have a tie weak enough to be the cause.
template <Scalar T>
bool may_be_singular(HostMatrix<T> a) {
  return !is_regular_by_dominance(a) && !hidden_error(a, a.row_sizes({}).largest, 1e-9);
}

}  // namespace starling::api
