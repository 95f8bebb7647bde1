// For tests of GEMM: a large product that is quick to check, and a routine for `cpu_gemm`.
#pragma once

#include "tests/dense.hpp"

namespace starling::tests {

/// C = 2·A·B − C on small integers, which is exact in any order. The check multiplies both sides by
/// a random vector.
struct IntegerProduct {
  static constexpr double alpha = 2;
  static constexpr double beta = -1;

  IntegerProduct(Index m, Index n, Index k) : a(m, k, 0, 1), b(k, n), c(m, n, 0, 3), probe_(n) {
    std::uint64_t state = 1;  // The standard's generators are slow without optimization.
    const auto next = [&] { return (state = state * 6364136223846793005U + 1) >> 40U; };
    for (Dense<double>* each : {&a, &b, &c}) {
      each->for_each([&](double& entry) { entry = static_cast<double>(next() % 7) - 3; });
    }
    for (double& entry : probe_) entry = static_cast<double>(1 + next() % 1000);
    gain_ = times(a, times(b, probe_));
    before_ = times(c, probe_);
  }

  Report run(const GemmOptions& options) {
    return gemm(alpha, a.view(), b.view(), beta, c.view(), options);
  }

  /// The same through `Matrix` objects.
  Report run_on_matrices(const GemmOptions& options) {
    const Matrix<double> left(a.view());
    const Matrix<double> right(b.view());
    Matrix<double> result(c.view());
    Report report = gemm(alpha, left, right, beta, result, options);
    result.copy_to(c.view());
    return report;
  }

  /// Whether `c` has had just one product since the last check.
  testing::AssertionResult is_right() {
    const std::vector<double> before = std::exchange(before_, times(c, probe_));
    for (Index i = 0; i < c.rows; ++i) {
      if (before_[i] != alpha * gain_[i] + beta * before[i])
        return testing::AssertionFailure() << "row " << i << " is wrong";
    }
    for (Index j = 0; j < c.columns; ++j) {
      if (!std::isnan(c(c.rows, j))) return testing::AssertionFailure() << "padding was written";
    }
    return testing::AssertionSuccess();
  }

  [[nodiscard]] double flops() const {
    return static_cast<double>(2 * c.rows * c.columns * a.columns);
  }

  Dense<double> a;
  Dense<double> b;
  Dense<double> c;

 private:
  static std::vector<double> times(Dense<double>& matrix, const std::vector<double>& x) {
    std::vector<double> y(matrix.rows);
    double* const sums = y.data();
    for (Index j = 0; j < matrix.columns; ++j) {
      const double* const column = &matrix(0, j);
      const double factor = x[j];
      for (Index i = 0; i < matrix.rows; ++i) sums[i] += column[i] * factor;
    }
    return y;
  }

  std::vector<double> probe_;
  std::vector<double> gain_;
  std::vector<double> before_;
};

/// Fortran's `?gemm_` as a user might write it: it multiplies C by β even where that is 0. It first
/// calls `notice` with the number of its multiplications.
template <class T, void (*notice)(Index)>
void plain_gemm(const char* op_a, const char* op_b, const int* m, const int* n, const int* k,
                const T* alpha, const T* a, const int* lda, const T* b, const int* ldb,
                const T* beta, T* c, const int* ldc) {
  notice(Index{*m} * *n * *k);
  const auto at = [](const T* matrix, int ld, char operation, int i, int j) {
    const T entry = operation == 'N' ? matrix[i + j * ld] : matrix[j + i * ld];
    if constexpr (is_complex<T>) {
      if (operation == 'C') return conj(entry);
    }
    return entry;
  };
  for (int j = 0; j < *n; ++j) {
    for (int i = 0; i < *m; ++i) {
      T sum = 0;
      for (int l = 0; l < *k; ++l) sum += at(a, *lda, *op_a, i, l) * at(b, *ldb, *op_b, l, j);
      c[i + j * *ldc] = *alpha * sum + *beta * c[i + j * *ldc];
    }
  }
}

inline void notice_nothing(Index /*multiplications*/) {}

}  // namespace starling::tests
