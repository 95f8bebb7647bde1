#include "tools/method.hpp"

#include <fmt/core.h>

#include "tools/scalars.hpp"
#include "tools/structure.hpp"

namespace starling::tools {
namespace {

// LU of this order is 43 Gflop, about a second on a laptop, and it needs no luck to converge.
constexpr Index largest_quick_lu = 4000;

template <Scalar T>
const char* symmetric_or_hermitian() {
  return is_complex<T> ? "Hermitian" : "symmetric";
}

template <Scalar T>
std::string describe_asymmetry(Position at) {
  const std::string cause =
      at.row == at.column
          ? fmt::format("entry ({0}, {0}) is not real", at.row + 1)
          : fmt::format("entries ({0}, {1}) and ({1}, {0}) disagree", at.row + 1, at.column + 1);
  return fmt::format("the matrix is not {}: {}", symmetric_or_hermitian<T>(), cause);
}

}  // namespace

std::optional<Choice> choose_from_header(const SolveArguments& arguments,
                                         const MatrixMarketInfo& a) {
  const bool has_mode = arguments.mode != "automatic";
  if (arguments.method == "cg") {
    if (has_mode) throw ArgumentError("--mode is for LU, and does not go with --method cg");
    return Choice{Method::cg, "as asked"};
  }
  if (arguments.method != "auto") return Choice{Method::lu, "as asked"};
  if (has_mode) return Choice{Method::lu, "--mode is given"};
  if (!a.sparse) return Choice{Method::lu, "the matrix is dense"};
  if (a.rows <= largest_quick_lu) return Choice{Method::lu, "the matrix is small"};
  if (a.entries < a.rows) return Choice{Method::lu, "the diagonal has zeros"};
  return std::nullopt;
}

template <Scalar T>
Choice choose_from_entries(const SparseData<T>& a) {
  if (const auto at = find_asymmetry(a)) return {Method::lu, describe_asymmetry<T>(*at)};
  if (const auto row = find_on_diagonal(a, [](T value) { return !(std::real(value) > 0); })) {
    return {Method::lu, fmt::format("the diagonal is not positive in row {}", *row + 1)};
  }
  return {Method::cg, fmt::format("the matrix is large, sparse and {}, with a positive diagonal",
                                  symmetric_or_hermitian<T>())};
}

template <Scalar T>
void require_cg_applies(const SolveArguments& arguments, const SparseData<T>& a) {
  if (const auto at = find_asymmetry(a)) {
    throw ArgumentError(fmt::format("{}: CG does not apply, because {}; try --method lu",
                                    arguments.a, describe_asymmetry<T>(*at)));
  }
  if (arguments.preconditioner != "jacobi") return;
  if (const auto row = find_on_diagonal(a, [](T value) { return std::real(value) == 0; })) {
    throw ArgumentError(
        fmt::format("{}: Jacobi divides by the diagonal, which is zero in row {}; try --method lu",
                    arguments.a, *row + 1));
  }
}

#define INSTANTIATE(T)                                       \
  template Choice choose_from_entries(const SparseData<T>&); \
  template void require_cg_applies(const SolveArguments&, const SparseData<T>&);
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling::tools
