// The inverse of a small dense matrix that may be singular.
#pragma once

#include <vector>

#include <starling/types.hpp>

namespace starling::codelets {

/// Of order n, column after column. Singular values up to `cutoff` count as zero. The result is all
/// NaN unless A is finite.
template <Scalar T>
std::vector<T> pseudo_inverse(std::vector<T> a, Index n, double cutoff);

}  // namespace starling::codelets
