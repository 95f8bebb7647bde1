// Looks for the infinities and NaNs that floating-point exceptions leave in a result.
#pragma once

#include <starling/view.hpp>

namespace starling::lapack {

/// Reads each entry once, on several threads if there are many, and raises no flag.
template <Scalar T>
bool all_finite(View<const T> a);

}  // namespace starling::lapack
