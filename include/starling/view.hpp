// Views of the caller's memory: pageable, pinned, managed or on a GPU. A view owns nothing.
#pragma once

#include <iterator>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>

#include <starling/types.hpp>

namespace starling {

/// A column-major matrix: entry (i, j) is `data[i + j * ld]`. `T` is const for inputs.
template <class T>
struct View {
  T* data = nullptr;
  Index rows = 0;
  Index columns = 0;
  Index ld = 0;

  /// For memory that the host can read.
  constexpr T& operator()(Index i, Index j) const { return data[i + j * ld]; }

  /// The `height` × `width` submatrix whose first entry is (i, j).
  [[nodiscard]] constexpr View block(Index i, Index j, Index height, Index width) const {
    return {data + i + j * ld, height, width, ld};
  }

  template <std::same_as<const T> Const>
  constexpr operator View<Const>() const {
    return {data, rows, columns, ld};
  }
};

/// A `std::vector`, `std::array`, `std::span` or the like.
template <class A>
concept Array = requires(A& array) {
  *std::data(array);
  std::size(array);
};

template <Array A>
using ElementOf = std::remove_pointer_t<decltype(std::data(std::declval<A&>()))>;

template <class A, class T>
concept ArrayOf =
    Array<A> && std::is_class_v<std::remove_reference_t<A>> && std::is_convertible_v < ElementOf<A>
*, T* > ;

template <class T>
constexpr View<T> view(T* data, Index rows, Index columns, Index ld) {
  return {data, rows, columns, ld};
}

/// Columns that follow each other without a gap.
template <class T>
constexpr View<T> view(T* data, Index rows, Index columns) {
  return {data, rows, columns, rows};
}

namespace detail {

/// One of Eigen's matrices, or a part of one. Unlike a container's, its entries may have gaps.
template <class A>
concept Strided = requires(A& array) {
  array.outerStride();
  A::InnerStrideAtCompileTime;
};

/// Whether a view may outlive the argument: a temporary `a.block(…)` owns no entries.
template <class A>
concept Viewable = Array<A> && std::is_class_v<std::remove_reference_t<A>> &&
    (std::is_lvalue_reference_v<A> || std::is_const_v<A> ||
     (Strided<A> && !std::is_same_v<A, typename A::PlainObject>));

/// The entries as they lie in memory: as columns, even if the array calls them rows.
template <class A>
View<ElementOf<A>> storage_of(A& array) {
  const Index size = std::ssize(array);
  if constexpr (Strided<A>) {
    static_assert(A::InnerStrideAtCompileTime == 1,
                  "Starling needs entries that follow each other, unlike those of a row or a "
                  "diagonal. Copy them first: Eigen::VectorXd v = a.row(i);");
    if (array.outerSize() > 1 && size > 0 && array.outerStride() != array.innerSize()) {
      return {std::data(array), array.innerSize(), array.outerSize(), array.outerStride()};
    }
  }
  return {std::data(array), size, 1, size};
}

/// The column-major view of the array's memory; with `RowMajor`, that is of the transpose.
template <bool RowMajor, class A>
View<ElementOf<A>> checked_view(A& array, Index rows, Index columns,
                                std::optional<Index> given_ld) {
  if constexpr (Strided<A>) {
    static_assert(
        A::IsVectorAtCompileTime || RowMajor || !A::IsRowMajor,
        "view needs a column-major matrix. Copy it first: Eigen::MatrixXd c = a; or, where "
        "a call takes that, write starling::row_major(a, rows, columns)");
    static_assert(A::IsVectorAtCompileTime || !RowMajor || A::IsRowMajor,
                  "row_major needs a row-major matrix. Write starling::view(a, rows, columns)");
  }
  const View<ElementOf<A>> stored = storage_of(array);
  const bool has_gaps = stored.columns > 1;
  const auto [inner, outer] = RowMajor ? std::pair(columns, rows) : std::pair(rows, columns);
  const Index ld = given_ld.value_or(has_gaps ? stored.ld : inner);
  // The call that gets the view refuses sizes that make no sense, and names its argument.
  if (inner <= 0 || outer <= 0 || (ld < inner && !has_gaps)) return {stored.data, inner, outer, ld};
  const bool fits = inner <= stored.rows && (has_gaps ? outer <= stored.columns && ld == stored.ld
                                                      : (stored.rows - inner) / ld >= outer - 1);
  if (fits) return {stored.data, inner, outer, ld};
  const auto shape = [](Index m, Index n, Index step) {
    if (RowMajor) std::swap(m, n);
    return std::to_string(m) + " x " + std::to_string(n) + " with ld = " + std::to_string(step);
  };
  throw ArgumentError((RowMajor ? "row_major: " : "view: ") +
                      (has_gaps ? "a block of " + shape(stored.rows, stored.columns, stored.ld)
                                : "an array of " + std::to_string(stored.rows) + " elements") +
                      " cannot hold " + shape(inner, outer, ld));
}

}  // namespace detail

/// A view of a container, which must be long enough. An Eigen block brings its own `ld`.
template <detail::Viewable A>
View<ElementOf<A>> view(A&& array, Index rows, Index columns, Index ld) {
  return detail::checked_view<false>(array, rows, columns, ld);
}

template <detail::Viewable A>
View<ElementOf<A>> view(A&& array, Index rows, Index columns) {
  return detail::checked_view<false>(array, rows, columns, std::nullopt);
}

/// A dense matrix whose entry (i, j) is `data[i * ld + j]`; make it with `row_major`.
template <class T>
struct RowMajorView {
  explicit constexpr RowMajorView(View<T> stored) : transpose(stored) {}

  template <std::same_as<const T> Const>
  constexpr operator RowMajorView<Const>() const {
    return RowMajorView<Const>(transpose);
  }

  View<T> transpose;  ///< The same memory, as a column-major matrix.
};

template <class T>
constexpr RowMajorView<T> row_major(T* data, Index rows, Index columns, Index ld) {
  return RowMajorView(view(data, columns, rows, ld));
}

template <class T>
constexpr RowMajorView<T> row_major(T* data, Index rows, Index columns) {
  return row_major(data, rows, columns, columns);
}

/// Of a container, as for `view`.
template <ArrayOf<const void> A>
auto row_major(A&& array, Index rows, Index columns, Index ld) {
  return RowMajorView(detail::checked_view<true>(array, rows, columns, ld));
}

template <ArrayOf<const void> A>
auto row_major(A&& array, Index rows, Index columns) {
  return RowMajorView(detail::checked_view<true>(array, rows, columns, std::nullopt));
}

/// A vector argument: a container, a view with one column, or a bare pointer.
template <class T>
struct VectorView {
  /// The size of a bare pointer, which is trusted to be long enough.
  static constexpr Index unknown = -1;

  T* data = nullptr;
  Index size = 0;

  VectorView(T* first) : data(first), size(unknown) {}

  template <ArrayOf<T> A>
  // NOLINTNEXTLINE(bugprone-forwarding-reference-overload): a VectorView is no array
  VectorView(A&& array) : data(std::data(array)), size(std::ssize(array)) {
    if (detail::storage_of(array).columns > 1) {
      throw ArgumentError("a block with gaps cannot stand for a vector; copy it into one first");
    }
  }

  template <class U>
  requires std::is_convertible_v<U*, T*> VectorView(View<U> column)
      : data(column.data), size(column.rows) {
    if (column.columns != 1) {
      throw ArgumentError("a view that stands for a vector must have 1 column, not " +
                          std::to_string(column.columns));
    }
  }
};

}  // namespace starling
