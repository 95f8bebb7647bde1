// Hager's estimate of a matrix's one-norm from its action on a few vectors, with Higham's stopping
// tests and extra vector.
#pragma once

#include <functional>
#include <span>

#include <starling/types.hpp>

namespace starling::algorithms {

/// `apply` overwrites x with M·x or Mᴴ·x, as its operation says, at most 11 times. The result is at
/// most ‖M‖₁, and seldom under a third of it; or infinity, if any product was not finite.
template <Scalar T>
double estimate_one_norm(Index n, const std::function<void(Operation, std::span<T>)>& apply);

/// 1 / (‖A‖₁·‖A⁻¹‖₁) for a finite, positive ‖A‖₁, where `solve` applies A⁻¹ in that way. 0 if a
/// solution was not finite.
template <Scalar T>
double estimate_reciprocal_condition(Index n, double norm_of_a,
                                     const std::function<void(Operation, std::span<T>)>& solve);

}  // namespace starling::algorithms
