// A level's matrix as the set-up judges it: with its rows and columns scaled alike to a unit
// diagonal, so that the units of the unknowns do not matter.
#pragma once

#include "codelets/multigrid/near_null_space.hpp"
#include "codelets/multigrid/pseudo_inverse.hpp"

namespace starling::codelets {

/// The vectors are 0 in a row that is left alone.
template <class D>
struct ScaledMatrix {
  Csr<D> a;
  Array<D> inverse_diagonal;
  Array<double> sizes;   ///< Of the diagonal's entries.
  Array<double> scales;  ///< Their inverse square roots.
};

/// Cheaper than `modulus_of`, for an entry whose square is in range.
template <class D>
STARLING_ANYWHERE double scaled_modulus(double row_scale, D value, double column_scale) {
  const D scaled = column_scale * (row_scale * value);
  return std::floating_point<D> ? magnitude(scaled) : std::sqrt(squared_modulus(scaled));
}

/// A diagonal entry that does not exceed its `noise` counts as zero. It is what remains of a part
/// of the mesh that floats freely, and its row is left alone. `noise` may be empty.
template <class Executor, class D>
ScaledMatrix<D> scaled_matrix(Executor& on, const Csr<D>& a, const Array<double>& noise) {
  ScaledMatrix<D> scaled{a, on.template array<D>(a.rows), on.template array<double>(a.rows),
                         on.template array<double>(a.rows)};
  const CsrEntries<D> rows = a.entries();
  const double* const floor = noise.data;
  D* const inverse = scaled.inverse_diagonal.data;
  double* const sizes = scaled.sizes.data;
  double* const scales = scaled.scales.data;
  on.for_each(a.rows, [=] STARLING_ANYWHERE(Index i) {
    D diagonal{};
    for (int at = rows.begin(i), end = rows.end(i); at < end; ++at) {
      if (rows.column(at) == i) diagonal = diagonal + rows.values[at];
    }
    const double size = modulus_of(diagonal);
    const bool counts = size > (floor != nullptr ? floor[i] : 0);
    inverse[i] = counts ? quotient(D{1}, diagonal) : D{};
    sizes[i] = counts ? size : 0;
    scales[i] = counts ? 1 / std::sqrt(size) : 0;
  });
  return scaled;
}

/// ℓ1-Jacobi's diagonal, for which Gershgorin's theorem bounds the eigenvalues by 1.
template <class Executor, class D>
Array<D> smoother_of(Executor& on, const ScaledMatrix<D>& scaled) {
  Array<D> smoother = on.template array<D>(scaled.a.rows);
  const CsrEntries<D> rows = scaled.a.entries();
  const D* const inverse = scaled.inverse_diagonal.data;
  const double* const scales = scaled.scales.data;
  D* const d = smoother.data;
  on.for_each(smoother.size, [=] STARLING_ANYWHERE(Index i) {
    double sum = 0;
    for (int at = rows.begin(i), end = rows.end(i); at < end; ++at)
      sum += scaled_modulus(scales[i], rows.values[at], scales[rows.column(at)]);
    d[i] = scales[i] > 0 ? 1 / sum * inverse[i] : D{};
  });
  return smoother;
}

/// Frobenius's norms of the blocks between nodes. With one row to a node, they have A's pattern.
template <class Executor, class D>
Csr<float> node_couplings(Executor& on, const ScaledMatrix<D>& scaled,
                          const NearNullSpace<D>& space) {
  const Csr<D>& a = scaled.a;
  const CsrEntries<D> rows = a.entries();
  const double* const scales = scaled.scales.data;
  const bool has_blocks = space.count > 1;
  const std::int32_t* const node = space.node_of_row.data;
  const auto all_sizes = on.template array<float>(has_blocks ? 0 : a.values.size);
  const auto all_squares = on.template array<double>(has_blocks ? a.values.size : 0);
  float* const sizes = all_sizes.data;
  double* const squares = all_squares.data;
  on.for_each_entry(a, [=] STARLING_ANYWHERE(Index i, int at) {
    const int j = rows.column(at);
    const double size = scaled_modulus(scales[i], rows.values[at], scales[j]);
    if (has_blocks) {
      squares[at] = node[j] != node[i] ? size * size : 0;
    } else {
      sizes[at] = j != i ? static_cast<float>(size) : 0;
    }
  });
  if (!has_blocks) return a.with(all_sizes);

  const Csr<double> to_nodes = selection_matrix(on, space.node_of_row, space.nodes);
  const Csr<double> sums =
      on.product(on.adjoint(to_nodes), on.product(a.with(all_squares), to_nodes, a.values.size),
                 a.values.size);
  const auto all_norms = on.template array<float>(sums.values.size);
  const double* const sum = sums.values.data;
  float* const norms = all_norms.data;
  on.for_each(all_norms.size,
              [=] STARLING_ANYWHERE(Index k) { norms[k] = static_cast<float>(std::sqrt(sum[k])); });
  return sums.with(all_norms);
}

template <class D>
STARLING_ANYWHERE void add_to_diagonal(CsrEntries<D> a, Index i, D value) {
  int at = a.begin(i);
  while (at < a.end(i) && a.column(at) != i) ++at;
  if (at < a.end(i)) a.values[at] = a.values[at] + value;
}

/// D⁻¹A. With one vector in the near null space, weak entries go to the diagonal, in a way that
/// leaves the product with it as it is. Otherwise an anisotropic problem's levels would fill.
template <class Executor, class D>
Csr<D> jacobi_matrix(Executor& on, const ScaledMatrix<D>& scaled, const NearNullSpace<D>& space,
                     const Couplings& couplings) {
  Csr<D> jacobi = scaled.a.with(on.template array<D>(scaled.a.values.size));
  const CsrEntries<D> rows = scaled.a.entries();
  const D* const inverse = scaled.inverse_diagonal.data;
  const D* const vector = space.count == 1 ? space.entries.data : nullptr;
  const float* const sizes = couplings.sizes.values.data;
  const float* const largest = couplings.largest.data;
  D* const values = jacobi.values.data;
  const auto is_dropped = [=] STARLING_ANYWHERE(Index i, int at) {
    return vector != nullptr && !is_strong(sizes[at], largest[i]) && rows.column(at) != i &&
           !is_nought(vector[i]);
  };
  on.for_each_entry(jacobi, [=] STARLING_ANYWHERE(Index i, int at) {
    values[at] = is_dropped(i, at) ? D{} : inverse[i] * rows.values[at];
  });
  const CsrEntries<D> result = jacobi.entries();
  on.for_each(jacobi.rows, [=] STARLING_ANYWHERE(Index i) {
    D dropped{};
    for (int at = rows.begin(i), end = rows.end(i); at < end; ++at) {
      if (is_dropped(i, at))
        dropped = dropped + inverse[i] * rows.values[at] * vector[rows.column(at)];
    }
    if (!is_nought(dropped)) add_to_diagonal(result, i, quotient(dropped, vector[i]));
  });
  return jacobi;
}

/// Of D⁻¹A, by the power method, from below.
template <class Executor, class D>
double spectral_radius(Executor& on, const ScaledMatrix<D>& scaled, const Csr<D>& jacobi) {
  constexpr int products = 8;
  const Index n = jacobi.rows;
  const CsrEntries<D> rows = jacobi.entries();
  const double* const scales = scaled.scales.data;
  const Array<D> vectors = on.template array<D>(2 * n);
  D* v = vectors.data;
  D* other = v + n;
  on.for_each(
      n, [=] STARLING_ANYWHERE(Index i) { v[i] = D{scales[i] * (scrambled(i) * 0x1p-30 - 1)}; });
  for (int k = 0; k < products; ++k) {
    on.for_each(n, [=] STARLING_ANYWHERE(Index i) {
      D sum{};
      for (int at = rows.begin(i), end = rows.end(i); at < end; ++at)
        sum = sum + rows.values[at] * v[rows.column(at)];
      other[i] = sum;
    });
    std::swap(v, other);
  }
  std::array<double, 2> squares{};
  for (double& square : squares) {
    square = on.sum(n, [=] STARLING_ANYWHERE(Index i) {
      return scales[i] > 0 ? squared_modulus(1 / scales[i] * v[i]) : 0;
    });
    v = other;
  }
  return std::fmax(std::sqrt(squares[0] / squares[1]), 0.25);
}

/// Of a small matrix, without the directions in which it is no larger than its `noise`.
template <class Executor, class D>
Array<D> inverse_of(Executor& on, const ScaledMatrix<D>& scaled, const Array<double>& noise) {
  using T = std::conditional_t<std::floating_point<D>, double, std::complex<double>>;
  const Index n = scaled.a.rows;
  const auto starts = entries_on_host(on, scaled.a.starts);
  const auto indices = entries_on_host(on, scaled.a.indices);
  const auto values = entries_on_host(on, scaled.a.values.template as<T>());
  const auto sizes = entries_on_host(on, scaled.sizes);
  auto scales = entries_on_host(on, noise);
  for (Index i = 0; i < n; ++i) scales[i] = sizes[i] > 0 ? 1 / std::sqrt(scales[i]) : 0;

  std::vector<T> dense(n * n);
  for (Index i = 0; i < n; ++i) {
    for (Index at = starts[i]; at < starts[i + 1]; ++at)
      dense[i + indices[at] * n] = scales[i] * values[at] * scales[indices[at]];
  }
  dense = pseudo_inverse(std::move(dense), n, 1);
  for (Index j = 0; j < n; ++j) {
    for (Index i = 0; i < n; ++i) dense[i + j * n] = scales[i] * dense[i + j * n] * scales[j];
  }
  return array_from_host(on, dense).template as<D>();
}

}  // namespace starling::codelets
