// `starling multiply`: GEMM for a dense A, SpMM for one in coordinate format.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include <starling/gemm.hpp>
#include <starling/io.hpp>

#include "tools/commands.hpp"
#include "tools/inputs.hpp"
#include "tools/output.hpp"
#include "tools/problem.hpp"
#include "tools/ranks.hpp"
#include "tools/result_files.hpp"
#include "tools/scalars.hpp"

namespace starling::tools {
namespace {

template <Scalar T>
struct Product {
  DenseData<T> c;
  Cost cost;
  std::string failure;  ///< Empty on success.
};

/// The number of values if all are finite.
template <Scalar T>
std::size_t first_not_finite(const std::vector<T>& values) {
  const auto is_finite = [](T x) {
    return std::isfinite(std::real(x)) && std::isfinite(std::imag(x));
  };
  return std::find_if_not(values.begin(), values.end(), is_finite) - values.begin();
}

// An infinity or a NaN in the input is the user's own, and passes into the product.
template <Scalar T>
std::string overflow_in(const DenseData<T>& c, const AnyMatrix<T>& a, const DenseData<T>& b) {
  const auto is_finite = [](const auto& matrix) {
    return first_not_finite(matrix.values) == matrix.values.size();
  };
  if (is_finite(c) || !std::visit(is_finite, a) || !is_finite(b)) return {};
  const auto at = static_cast<Index>(first_not_finite(c.values));
  return fmt::format("entry ({}, {}) of the product overflows {}", at % c.rows + 1, at / c.rows + 1,
                     std::same_as<Real<T>, float> ? "single precision; try --precision double"
                                                  : "double precision; scale A or B down");
}

template <Scalar T>
Product<T> multiply(Files& files, Index tile) {
  const MatrixMarketInfo& left = files.a.info();
  const MatrixMarketInfo& right = files.b->info();
  require_memory(stored_bytes<T>(left) + dense_bytes<T>(right.rows + left.rows, right.columns),
                 fmt::format("the product of {} and {}", shape(left), shape(right)));

  const DenseData<T> b = files.b->read_dense<T>();
  DenseData<T> c{left.rows, right.columns, std::vector<T>(left.rows * right.columns)};
  Cost cost;
  const AnyMatrix<T> a =
      left.sparse ? AnyMatrix<T>(files.a.read_sparse<T>()) : AnyMatrix<T>(files.a.read_dense<T>());
  if (cluster()) {
    multiply_on_ranks(a, b, c, tile, cost);
  } else if (const auto* sparse = std::get_if<SparseData<T>>(&a)) {
    cost.add(spmm(T(1), sparse->view(), b.view(), T(0), c.view(), {.tile = tile}));
  } else {
    cost.add(
        gemm(T(1), std::get<DenseData<T>>(a).view(), b.view(), T(0), c.view(), {.tile = tile}));
  }
  std::string failure = overflow_in(c, a, b);
  return {std::move(c), cost, std::move(failure)};
}

Summary summarize_product(const Files& files, Status status, const SharedFlags& flags) {
  const Index rows = files.a.info().rows;
  const char* const method = files.a.info().sparse ? "spmm" : "gemm";
  Summary summary;
  summary.set("status", to_string(status));
  summary.set("method", method);
  summary.set("rows", rows);
  summary.set("columns", files.right_sides());
  summary.set("precision", flags.precision);
  summary.set("complex", files.complex());
  summary.line("status", to_string(status));
  summary.line("method", method);
  summary.line("product", fmt::format("{} x {}, {} {}", rows, files.right_sides(), flags.precision,
                                      files.complex() ? "complex" : "real"));
  return summary;
}

}  // namespace

int run_multiply(const MultiplyArguments& arguments, const SharedFlags& flags) {
  ResultFiles results(arguments.output, flags.trace, {arguments.a, arguments.b});
  Files files = open_product(arguments, flags);
  return with_scalar_type(flags.single(), files.complex(), [&]<class T>(T /*type*/) {
    const Product<T> product = multiply<T>(files, flags.tile);
    const bool done = product.failure.empty();
    done ? results.save(product.c) : results.save_trace();
    Summary summary = summarize_product(files, done ? Status::success : Status::not_finite, flags);
    summary.add(product.cost);
    summary.print(flags.json, results.written());
    if (!done) fmt::print(stderr, "starling: {}\n", product.failure);
    return done ? exit_done : exit_numerical_failure;
  });
}

}  // namespace starling::tools
