// The arithmetic of one step of LU on the GPU, for many block columns at once.
#pragma once

#include "codelets/support/codelet.hpp"

namespace starling::codelets {

/// Solves the top of each block with the unit lower triangle at the top of `panel`, and takes that
/// solution out of the rows below. It substitutes and inverts nothing, so it is as stable as
/// LAPACK. The blocks have as many rows as `panel`.
template <Scalar T>
void eliminate(Cuda& cuda, View<const T> panel, Views<T> blocks);

}  // namespace starling::codelets
