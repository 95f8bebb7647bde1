// Whether a residual that has passed its test stands for a small error in x.
#pragma once

#include "algorithms/krylov/frame.hpp"

namespace starling::algorithms {

/// Bounds the error in the job's x, whose solve has ended in `passed`, and corrects x if need be.
template <Scalar T>
KrylovResult confirm(KrylovFrame<T>& frame, const KrylovJob<T>& job, const Recurrence& recurrence,
                     const codelets::KrylovState& passed);

}  // namespace starling::algorithms
