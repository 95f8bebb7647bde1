// Builds a matrix in compressed rows from the forms in which programs hold sparse matrices. The
// arrays lie in host memory, and are copied. Nothing here starts the runtime.
#pragma once

#include <concepts>
#include <span>

#include <starling/io.hpp>

namespace starling {

/// A container of integers of 32 or 64 bits, for the length of a call.
struct Indices {
  template <Array A>
  requires std::integral<detail::ValueOf<A>> Indices(
      const A& array)  // NOLINT(google-explicit-constructor)
      : data(VectorView<const detail::ValueOf<A>>(array).data),
        size(std::ssize(array)),
        bits(8 * sizeof(detail::ValueOf<A>)) {
    static_assert(sizeof(detail::ValueOf<A>) == 4 || sizeof(detail::ValueOf<A>) == 8,
                  "indices must have 32 or 64 bits");
  }

  const void* data;
  Index size;
  Index bits;
};

/// What the two arrays of indices hold.
enum class SparseForm : std::int64_t {
  triplets,  ///< The row of each entry, and its column.
  rows,      ///< Where each row starts and the last one ends, and the column of each entry.
  columns    ///< Where each column starts and the last one ends, and the row of each entry.
};

struct AssemblyOptions {
  IndexBase base = IndexBase::zero;  ///< Of the indices and the starts that are given.
  /// With any other, each entry off the diagonal stands for its mirror image too.
  Symmetry symmetry = Symmetry::general;
};

namespace detail {
template <Scalar T>
STARLING_API SparseData<T> assemble(SparseForm form, Index rows, Index columns, Indices first,
                                    Indices second, std::span<const T> values,
                                    const AssemblyOptions& options);
}

/// The entries may come in any order, and those in the same place add up. The result counts from 0,
/// and its rows are sorted. Throws an `ArgumentError` that names the first bad index.
template <Array Values>
[[nodiscard]] SparseData<detail::ValueOf<Values>> assemble(SparseForm form, Index rows,
                                                           Index columns, Indices first,
                                                           Indices second, const Values& values,
                                                           const AssemblyOptions& options = {}) {
  using T = detail::ValueOf<Values>;
  return detail::assemble<T>(form, rows, columns, first, second,
                             {VectorView<const T>(values).data, std::size(values)}, options);
}

}  // namespace starling
