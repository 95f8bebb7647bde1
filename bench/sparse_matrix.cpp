#include "bench/sparse_matrix.hpp"

#include <limits>

namespace starling::bench {
namespace {

void check_index(Index count) {
  if (count >= std::numeric_limits<std::int32_t>::max()) {
    throw ArgumentError("--n: the matrix would have too many entries for 32-bit row starts");
  }
}

void check_side(Index side) {
  if (side > 600) throw ArgumentError("--n: here it is the side of a cube, and at most 600");
}

/// `length(row)` counts a row's entries, and `fill(row, length, columns, values)` writes them.
template <class T, class Length, class Fill>
SparseMatrix<T> generate(Index rows, Length length, Fill fill) {
  constexpr Index weight = 16;
  check_index(rows);
  check_fits(static_cast<double>(rows) * (2 * sizeof(std::int32_t) + sizeof(T)));
  const Buffer<std::int32_t> row_start(Where::pageable, rows + 1);
  std::int32_t* const start = row_start.data();
  const auto count = [&](Index begin, Index end) {
    for (Index row = begin; row < end; ++row) start[row] = static_cast<std::int32_t>(length(row));
  };
  in_parallel(rows, count, weight);
  Index entries = 0;
  for (Index row = 0; row < rows; ++row) {
    entries += std::exchange(start[row], static_cast<std::int32_t>(entries));
  }
  check_index(entries);
  start[rows] = static_cast<std::int32_t>(entries);

  // Once here, and once more in the memory that the benchmark asks for.
  check_fits(2 * static_cast<double>(entries) * (sizeof(std::int32_t) + sizeof(T)));
  SparseMatrix<T> a{row_start, {Where::pageable, entries}, {Where::pageable, entries}};
  const auto write = [&](Index begin, Index end) {
    for (Index row = begin; row < end; ++row) {
      fill(row, start[row + 1] - start[row], a.columns.data() + start[row],
           a.values.data() + start[row]);
    }
  };
  in_parallel(rows, write, weight);
  return a;
}

/// `visit(row, add)` calls `add(column, value)` for each entry of the row.
template <class T, class Visit>
SparseMatrix<T> generate_stencil(Index rows, Visit visit) {
  const auto length = [&](Index row) {
    Index count = 0;
    visit(row, [&](Index, double) { ++count; });
    return count;
  };
  return generate<T>(rows, length, [&](Index row, Index, std::int32_t* columns, T* values) {
    visit(row, [&](Index column, double value) {
      *columns++ = static_cast<std::int32_t>(column);
      *values++ = static_cast<T>(value);
    });
  });
}

/// Diagonals at 0 and ±`offset`, with the entries `value(row, column)`.
template <class T, class Value>
SparseMatrix<T> three_diagonals(Index rows, Index offset, Value value) {
  return generate_stencil<T>(rows, [&](Index row, auto add) {
    for (const Index column : {row - offset, row, row + offset}) {
      if (column >= 0 && column < rows) add(column, value(row, column));
    }
  });
}

/// Uniform in [0, 1).
double random_fraction(Index position, std::uint64_t seed) {
  return (random_entry(position, seed) + 1) / 2;
}

}  // namespace

template <class T>
SparseMatrix<T> convection_diffusion(Index side, double c, Index part, Index parts) {
  check_side(side);
  const double upwind = c / static_cast<double>(side);
  const std::array<Index, 3> stride{1, side, side * side};
  const Index first = side * side * side * part / parts;
  const Index end = side * side * side * (part + 1) / parts;
  return generate_stencil<T>(end - first, [&](Index own_row, auto add) {
    const Index row = first + own_row;
    const std::array point{row % side, row / side % side, row / side / side};
    for (const int axis : {2, 1, 0}) {
      if (point[axis] > 0) add(row - stride[axis], -1 - upwind);
    }
    add(row, 6 + 3 * upwind);
    for (const int axis : {0, 1, 2}) {
      if (point[axis] < side - 1) add(row + stride[axis], -1);
    }
  });
}

template <class T>
SparseMatrix<T> rough_diffusion(Index side) {
  check_side(side);
  const Index blocks = (side + 7) / 8;
  std::vector<double> of_block(blocks * blocks * blocks);
  for (Index i = 0; i < std::ssize(of_block); ++i)
    of_block[i] = std::pow(1e4, random_fraction(i, 5));
  const auto coefficient = [&](Index row) {
    return of_block[row % side / 8 +
                    blocks * (row / side % side / 8 + blocks * (row / side / side / 8))];
  };

  // The Laplacian's links get the harmonic mean of their ends' coefficients.
  SparseMatrix<T> a = convection_diffusion<T>(side, 0);
  const auto weigh = [&](Index begin, Index end) {
    for (Index row = begin; row < end; ++row) {
      const double own = coefficient(row);
      double sum = 6 * own;
      T* diagonal = nullptr;
      for (Index at = a.row_start.data()[row]; at < a.row_start.data()[row + 1]; ++at) {
        const double link = 2 / (1 / own + 1 / coefficient(a.columns.data()[at]));
        a.values.data()[at] = static_cast<T>(-link);
        if (a.columns.data()[at] == row) diagonal = a.values.data() + at;
        sum += a.columns.data()[at] == row ? 0 : link - own;
      }
      *diagonal = static_cast<T>(sum);
    }
  };
  in_parallel(a.rows(), weigh, 16);
  return a;
}

template <class T>
SparseMatrix<T> tridiagonal(Index rows, double diagonal) {
  return three_diagonals<T>(rows, 1,
                            [=](Index row, Index column) { return row == column ? diagonal : -1; });
}

template <class T>
SparseMatrix<T> random_matrix(Pattern pattern, Index rows) {
  enum Seed { of_lengths = 11, of_columns, of_values };
  if (pattern == Pattern::banded) {
    return three_diagonals<T>(rows, 1000, [](Index row, Index column) {
      return random_entry(2 * row + column, of_values);
    });
  }
  // Both laws give a row about 16 entries on average.
  const auto length = [=](Index row) {
    const double u = random_fraction(row, of_lengths);
    const double drawn = pattern == Pattern::random ? 1 + 31 * u : 5.5 * std::pow(1 - u, -2.0 / 3);
    return std::min(static_cast<Index>(drawn), rows);
  };
  return generate<T>(rows, length, [=](Index row, Index count, std::int32_t* columns, T* values) {
    const auto choices = static_cast<double>(rows - count + 1);
    const double scale = 1 / std::sqrt(static_cast<double>(count));
    for (Index at = 0; at < count; ++at) {
      const Index position = row * rows + at;
      columns[at] = static_cast<std::int32_t>(choices * random_fraction(position, of_columns));
      values[at] = static_cast<T>(scale * random_entry(position, of_values));
    }
    // Adding its rank to each sorted draw makes the columns distinct.
    std::sort(columns, columns + count);
    for (std::int32_t at = 0; at < count; ++at) columns[at] += at;
  });
}

template decltype(convection_diffusion<float>) convection_diffusion<float>;
template decltype(convection_diffusion<double>) convection_diffusion<double>;
template decltype(rough_diffusion<double>) rough_diffusion<double>;
template decltype(tridiagonal<float>) tridiagonal<float>;
template decltype(tridiagonal<double>) tridiagonal<double>;
template decltype(random_matrix<float>) random_matrix<float>;
template decltype(random_matrix<double>) random_matrix<double>;

}  // namespace starling::bench
