// What the checked solver does with A itself, wherever and however that is stored.
#pragma once

#include <variant>

#include "algorithms/dense/equilibrate.hpp"
#include "codelets/elementwise/scaled_copy.hpp"
#include "runtime/memory/tiled_matrix.hpp"

namespace starling::api {

using algorithms::Scaling;
using algorithms::Sizes;
using codelets::Double;
using codelets::Single;

/// Every call returns when its result is there.
template <Scalar T>
class SystemMatrix : public algorithms::Measurable {
 public:
  /// Zeros without gaps in host memory, which no task has used yet.
  using Target =
      std::variant<const runtime::TiledMatrix<Single<T>>*, const runtime::TiledMatrix<Double<T>>*>;

  /// In double precision, so that a residual shows the error of a solution in single.
  virtual void multiply(View<const Double<T>> v, View<Double<T>> product) = 0;

  /// Sets the target to the scaled matrix plus shift·I. It may leave out tiles above the diagonal.
  virtual void copy_scaled(const Scaling& scaling, double shift, Target target) = 0;
};

}  // namespace starling::api
