// Well-conditioned systems with a known solution, and what scaling or a lost rank makes of them.
#pragma once

#include "tests/sparse.hpp"

namespace starling::tests {

enum class Scaled { rows, rows_and_columns, by_penalty };

/// A·x = b, where x is `unit` times numbers from 1/2 to 1, entry by entry.
template <class T>
struct KnownSystem {
  /// The factors are from 10^−decades to 10^decades. A penalty holds a few unknowns by a large
  /// diagonal.
  KnownSystem(Dense<T> matrix, Scaled how, double decades, Random& random)
      : a(std::move(matrix)), x(a.rows, 1), b(a.rows, 1), unit(a.rows, 1) {
    std::uniform_real_distribution<double> uniform(-1, 1);
    std::vector<long double> rows(a.rows, 1);
    for (Index i = 0; i < a.rows; ++i) {
      const long double factor = std::pow(10.0L, decades * uniform(random));
      if (how == Scaled::by_penalty) {
        if (i % 5 == 0) a(i, i) += static_cast<Real<T>>(std::pow(10.0, decades));
      } else {
        rows[i] = factor;
      }
      if (how == Scaled::rows_and_columns) unit[i] = 1 / factor;
      x(i, 0) = narrowed<T>(unit[i] * std::copysign(0.75 + uniform(random) / 4, uniform(random)));
    }
    for (Index j = 0; j < a.rows; ++j) {
      for (Index i = 0; i < a.rows; ++i)
        a(i, j) = narrowed<T>(widened(a(i, j)) * (rows[i] / unit[j]));
    }
    b = product(a, x);
  }

  /// Of the worst entry, in its own unit. NaN if one is.
  [[nodiscard]] double error_of(const Dense<T>& found) const {
    double worst = 0;
    for (Index i = 0; i < a.rows; ++i) {
      const auto error =
          static_cast<double>(abs(widened(found(i, 0)) - widened(x(i, 0))) / unit[i]);
      if (!(error <= worst) && !std::isnan(worst)) worst = error;
    }
    return worst;
  }

  Dense<T> a;
  Dense<T> x;
  Dense<T> b;
  std::vector<long double> unit;
};

/// The Laplacian of a connected graph with whole weights. Its null space is the constants, exactly.
template <class T>
Dense<T> graph_laplacian(Index n, Random& random) {
  Dense<T> a(n, n);
  for (Index i = 1; i < n; ++i) {
    for (const Index j : {i - 1, between(random, 0, i - 1)}) {
      const auto weight = static_cast<Real<T>>(between(random, 1, 7));
      a(i, j) -= weight;
      a(j, i) -= weight;
      a(i, i) += weight;
      a(j, j) += weight;
    }
  }
  return a;
}

/// The largest |rᵢ| over the largest |bᵢ|, with each row divided by its own largest entry.
template <class T>
double scaled_residual(const Dense<T>& a, const Dense<T>& x, const Dense<T>& b) {
  long double residual = 0;
  long double side = 0;
  for (Index i = 0; i < a.rows; ++i) {
    Wide r = widened(b(i, 0));
    long double size = 0;
    for (Index j = 0; j < a.columns; ++j) {
      r -= widened(a(i, j)) * widened(x(j, 0));
      size = std::max(size, abs(widened(a(i, j))));
    }
    if (!(abs(r) / size <= residual)) residual = abs(r) / size;
    side = std::max(side, abs(widened(b(i, 0))) / size);
  }
  return static_cast<double>(residual / side);
}

/// Poisson's equation on a square mesh whose edge is held at 300 by a diagonal of that weight. The
/// solution is 300 plus a bump.
struct PenaltyProblem {
  PenaltyProblem(int side, double weight)
      : a(mesh<double>(side)), x(Index{side} * side, 1), b(x.rows, 1) {
    for (int row = 0; row < x.rows; ++row) {
      const int i = row % side;
      const int j = row / side;
      const double bump = i * (side - 1.0 - i) * j * (side - 1.0 - j) / std::pow(side, 4);
      x(row, 0) = 300 + 400 * bump;
      for (int at = a.starts[row]; at < a.starts[row + 1] && bump == 0; ++at) {
        if (a.columns[at] == row) a.values[at] += weight;
      }
    }
    for (int row = 0; row < x.rows; ++row) {
      for (int at = a.starts[row]; at < a.starts[row + 1]; ++at) {
        b(row, 0) += a.values[at] * x(a.columns[at], 0);
      }
    }
  }

  /// Within 1e-6 of the solution's size.
  [[nodiscard]] testing::AssertionResult is_solved_by(const Dense<double>& found) const {
    return is_near(found, x, 300e-6 / epsilon<double>);
  }

  Sparse<double> a;
  Dense<double> x;
  Dense<double> b;
};

/// Heat flows through a slab from a face at 1 to a face at 0, across two thin layers of insulation.
/// The part between them settles near 1/2, though its residual is tiny at any even temperature.
template <class T>
struct InsulatedSlab {
  InsulatedSlab(int side, double insulation) : x(Index{side} * side, 1), b(x.rows, 1) {
    std::vector<double> conductance(side + 1, 1);  // Between rows j − 1 and j.
    for (const int j : {side / 3, 2 * side / 3}) conductance[j] = conductance[j + 1] = insulation;
    std::vector<double> resistance{0};  // From the cold face to row j − 1.
    for (const double each : conductance) resistance.push_back(resistance.back() + 1 / each);
    a.emplace(x.rows, [&](int row, auto add) {
      const int i = row % side;
      const int j = row / side;
      double diagonal = 0;
      const auto link = [&](int other, double weight, bool is_unknown) {
        diagonal += weight;
        if (is_unknown) add(other, static_cast<T>(-weight));
      };
      link(row - side, conductance[j], j > 0);
      link(row + side, conductance[j + 1], j + 1 < side);
      const double sideways = std::max(conductance[j], conductance[j + 1]);
      if (i > 0) link(row - 1, sideways, true);
      if (i + 1 < side) link(row + 1, sideways, true);
      add(row, static_cast<T>(diagonal));
      x(row, 0) = static_cast<T>(resistance[j + 1] / resistance.back());
      b(row, 0) = j + 1 == side ? 1 : 0;
    });
  }

  std::optional<Sparse<T>> a;
  Dense<T> x;
  Dense<T> b;
};

}  // namespace starling::tests
