// The library's own dense matrix, whose tiles stay where they were last used.
#pragma once

#include <memory>
#include <vector>

#include <starling/options.hpp>
#include <starling/report.hpp>
#include <starling/view.hpp>

namespace starling {

namespace api {
template <class T>
class MatrixState;
struct Internals;
}  // namespace api

/// Calls whose matrices are all `Matrix` objects only submit their tasks (a solve first waits for
/// its factorization). They take effect in the order of the calls; reading the matrix waits for
/// them. Several threads may read one matrix, but one that writes it must be alone with it.
template <Scalar T>
class STARLING_API Matrix {
 public:
  /// A matrix of zeros.
  Matrix(Index rows, Index columns);
  /// A copy of `source`.
  explicit Matrix(View<const T> source, const Options& options = {});

  Matrix(Matrix&&) noexcept;
  Matrix& operator=(Matrix&&) noexcept;
  Matrix(const Matrix&) = delete;
  Matrix& operator=(const Matrix&) = delete;
  /// Safe while tasks use the matrix, and may wait for them.
  ~Matrix();

  [[nodiscard]] Index rows() const noexcept;
  [[nodiscard]] Index columns() const noexcept;

  /// Overwrites the matrix with `source`, which has the same shape.
  Report assign(View<const T> source, const Options& options = {});
  /// Writes the matrix to `target`, which has the same shape.
  Report copy_to(View<T> target, const Options& options = {}) const;
  /// The entries, column after column.
  [[nodiscard]] std::vector<T> to_vector() const;

  /// Waits for the calls that write the matrix, and throws if one of them failed.
  void wait() const;

 private:
  friend struct api::Internals;
  std::unique_ptr<api::MatrixState<T>> state_;
};

template <class T>
Matrix(View<T>) -> Matrix<std::remove_const_t<T>>;

}  // namespace starling
