// `assemble`: checks the caller's arrays, and builds the matrix as the readers do.
#include <fmt/format.h>

#include <cstring>

#include <starling/assemble.hpp>

#include "io/assemble.hpp"
#include "runtime/basics.hpp"

namespace starling {
namespace io {
namespace {

template <class... Arguments>
[[noreturn]] void refuse_arrays(fmt::format_string<Arguments...> text, Arguments&&... arguments) {
  throw ArgumentError("assemble: " + fmt::format(text, std::forward<Arguments>(arguments)...));
}

Index index_at(const Indices& indices, Index k) {
  if (indices.bits == 32) return static_cast<const std::int32_t*>(indices.data)[k];
  Index value = 0;  // The caller's may be long long.
  std::memcpy(&value, static_cast<const Index*>(indices.data) + k, sizeof value);
  return value;
}

/// Where the entries come from. Its messages count as the caller does.
struct CallersArrays {
  Index base;

  /// Returns it counted from 0.
  std::int32_t checked(const char* what, const Indices& indices, Index k, Index count) const {
    const Index index = index_at(indices, k);
    if (index < base || index - base >= count) {
      refuse_arrays("entry {} has the {} {}, which is not from {} to {}", k + base, what, index,
                    base, count - 1 + base);
    }
    return static_cast<std::int32_t>(index - base);
  }

  void check_starts(const Indices& starts, Index lines, Index entries) const {
    if (starts.size != lines + 1) {
      refuse_arrays("there are {} starts, and there must be {}", starts.size, lines + 1);
    }
    if (index_at(starts, 0) != base || index_at(starts, lines) != entries + base) {
      refuse_arrays("the starts must run from {} to {}, and run from {} to {}", base,
                    entries + base, index_at(starts, 0), index_at(starts, lines));
    }
    for (Index i = 0; i < lines; ++i) {
      if (index_at(starts, i + 1) >= index_at(starts, i)) continue;
      refuse_arrays("start {} is less than the one before it", i + 1 + base);
    }
  }
};

[[noreturn]] void refuse_mirrored_pair(const CallersArrays& arrays, Index i, Index j) {
  refuse_arrays(
      "entries ({0}, {1}) and ({1}, {0}) are both given, but options.symmetry promises one "
      "triangle",
      i + arrays.base, j + arrays.base);
}

[[noreturn]] void refuse_overflow(const CallersArrays& arrays, Index i, Index j) {
  refuse_arrays("the sum of the entries at ({}, {}) overflows", i + arrays.base, j + arrays.base);
}

void check_shape_and_options(SparseForm form, Index rows, Index columns,
                             const AssemblyOptions& options) {
  constexpr Index most = std::numeric_limits<std::int32_t>::max();
  if (std::min(rows, columns) < 0 || std::max(rows, columns) > most) {
    refuse_arrays("the matrix is {} x {}, and each size must be from 0 to {}", rows, columns, most);
  }
  const auto check = []<class Enum>(const char* name, Enum value, Enum last) {
    if (value < Enum{} || value > last) refuse_arrays("{} has no such value", name);
  };
  check("form", form, SparseForm::columns);
  check("options.base", options.base, IndexBase::one);
  check("options.symmetry", options.symmetry, Symmetry::hermitian);
  if (options.symmetry != Symmetry::general && rows != columns) {
    refuse_arrays("the matrix is {} x {}, and options.symmetry needs a square one", rows, columns);
  }
}

}  // namespace
}  // namespace io

template <Scalar T>
SparseData<T> detail::assemble(SparseForm form, Index rows, Index columns, Indices first,
                               Indices second, std::span<const T> values,
                               const AssemblyOptions& options) {
  io::check_shape_and_options(form, rows, columns, options);
  const io::CallersArrays arrays{static_cast<Index>(options.base)};
  const Index count = std::ssize(values);
  for (const Index size : {form == SparseForm::triplets ? first.size : count, second.size}) {
    if (size != count) io::refuse_arrays("there are {} indices for {} values", size, count);
  }
  if (form != SparseForm::triplets)
    arrays.check_starts(first, form == SparseForm::rows ? rows : columns, count);

  std::vector<io::Entry<T>> entries;
  entries.reserve(count);
  std::int32_t line = 0;
  for (Index k = 0; k < count; ++k) {
    if (form == SparseForm::triplets) {
      line = arrays.checked("row", first, k, rows);
    } else {
      while (io::index_at(first, line + 1) - arrays.base <= k) ++line;
    }
    const io::Entry<T>& entry = entries.emplace_back(
        form == SparseForm::columns
            ? io::Entry<T>{arrays.checked("row", second, k, rows), line, values[k]}
            : io::Entry<T>{line, arrays.checked("column", second, k, columns), values[k]});
    if (options.symmetry == Symmetry::skew_symmetric && entry.row == entry.column &&
        entry.value != T{0}) {
      io::refuse_arrays("entry {} lies on the diagonal of a skew-symmetric matrix, and is not zero",
                        k + arrays.base);
    }
  }
  return io::sparse_from_coordinates(
      arrays, {.rows = rows, .columns = columns, .symmetry = options.symmetry}, std::move(entries));
}

STARLING_INSTANTIATE_FUNCTION(detail::assemble)

}  // namespace starling
