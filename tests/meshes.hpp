// Systems from meshes, of the kinds that are hard for an iteration. Each has a known solution.
#pragma once

#include <array>

#include "tests/sparse.hpp"

namespace starling::tests {

template <class T>
struct MeshProblem {
  /// The solution is random.
  MeshProblem(Sparse<T> matrix, Random& random)
      : a(std::move(matrix)), x(a.rows, 1, random), b(product(a, x)) {}

  /// The largest. With `up_to_a_constant`, that of the first entry is taken off all.
  [[nodiscard]] double error_of(const Dense<T>& found, bool up_to_a_constant = false) const {
    const T constant = up_to_a_constant ? found(0, 0) - x(0, 0) : T{0};
    double worst = 0;
    for (Index i = 0; i < a.rows; ++i) {
      const double error = std::abs(found(i, 0) - constant - x(i, 0));
      if (!(error <= worst) && !std::isnan(worst)) worst = error;
    }
    return worst;
  }

  Sparse<T> a;
  Dense<T> x;
  Dense<T> b;
};

/// Diffusion on a square. `link(i, j, axis)` is the conductance from point (i, j) to the next along
/// that axis. The edge is held at 0, or else is free, and A then singular.
template <class T, class Link>
Sparse<T> diffusion(int side, Link link, bool is_held = true) {
  return {side * side, [&](int row, auto add) {
            const int i = row % side;
            const int j = row / side;
            double diagonal = 0;
            const auto join = [&](bool is_inside, int other, double weight) {
              if (is_inside) add(other, static_cast<Real<T>>(-weight));
              if (is_inside || is_held) diagonal += weight;
            };
            join(i > 0, row - 1, link(i - 1, j, 0));
            join(i + 1 < side, row + 1, link(i, j, 0));
            join(j > 0, row - side, link(i, j - 1, 1));
            join(j + 1 < side, row + side, link(i, j, 1));
            add(row, static_cast<Real<T>>(diagonal));
          }};
}

/// The mesh's Laplacian less that much of the identity, as in Helmholtz's equation.
template <class T>
Sparse<T> shifted_mesh(int side, T shift) {
  Sparse<T> a = mesh<T>(side);
  std::ranges::replace(a.values, T{4}, T{4} - shift);
  return a;
}

/// The mesh's Laplacian, with a constraint that ties each pair of its unknowns. The rows of the
/// constraints have zeros on the diagonal.
template <class T>
Sparse<T> saddle_point(int side) {
  const Sparse<T> inner = mesh<T>(side);
  const int n = side * side;
  return {n + n / 2, [&](int row, auto add) {
            if (row >= n) {
              add(2 * (row - n), T{1});
              return add(2 * (row - n) + 1, T{-1});
            }
            for (int at = inner.starts[row]; at < inner.starts[row + 1]; ++at)
              add(inner.columns[at], inner.values[at]);
            if (row / 2 < n / 2) add(n + row / 2, row % 2 == 0 ? T{1} : T{-1});
          }};
}

/// A braced lattice of springs in the plane, which is held at its left end. Its unknowns are the
/// two displacements of each point.
struct Truss {
  Truss(int length, int height) : modes(Index{2} * length * height, 3) {
    a.emplace(modes.rows, [&](int row, auto add) {
      const int i = row / 2 / height;
      const int j = row / 2 % height;
      const int axis = row % 2;
      for (int next = 0; next < 9; ++next) {
        const std::array along{next / 3 - 1, next % 3 - 1};
        const int k = i + along[0];
        const int l = j + along[1];
        for (int other = 0; other < 2 && k < length && l >= 0 && l < height; ++other) {
          const double stiffness = along.at(axis) * along.at(other);
          add(row - axis + other, stiffness);
          if (k >= 0) add(2 * (k * height + l) + other, -stiffness);
        }
      }
      modes(row, axis) = 1;
      modes(row, 2) = axis == 0 ? -j : i;
    });
  }

  std::optional<Sparse<double>> a;
  Dense<double> modes;  ///< The two translations and the rotation.
};

}  // namespace starling::tests
