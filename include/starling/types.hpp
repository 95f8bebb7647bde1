// Scalars, sizes, statuses and exceptions that every part of the API shares.
#pragma once

#include <complex>
#include <concepts>
#include <cstdint>
#include <stdexcept>

#define STARLING_API __attribute__((visibility("default")))

namespace starling {

using Index = std::int64_t;

template <class T>
concept Scalar = std::same_as<T, float> || std::same_as<T, double> ||
    std::same_as<T, std::complex<float>> || std::same_as<T, std::complex<double>>;

/// `float` or `double`: the type of a scalar's real part.
template <class T>
using Real = decltype(std::abs(T{}));

template <class T>
inline constexpr bool is_complex = !std::same_as<T, Real<T>>;

/// How a matrix enters a product: as stored, transposed, or transposed and conjugated.
enum class Operation : std::int64_t { none, transpose, adjoint };

/// The half of a Hermitian or triangular matrix that is stored, with the diagonal.
enum class Triangle : std::int64_t { lower, upper };

/// From which side a square matrix multiplies another.
enum class Side : std::int64_t { left, right };

/// With `unit`, a triangular matrix has ones on its diagonal, whatever is stored there.
enum class Diagonal : std::int64_t { non_unit, unit };

/// Which processors may run a call. `automatic` leaves that to the performance models.
enum class Placement : std::int64_t { automatic, cpu, gpu };

/// How a GPU multiplies matrices. An emulated product runs on its 8-bit tensor cores, and only
/// where that is proved to be accurate.
enum class Arithmetic : std::int64_t {
  automatic,  ///< As `STARLING_ARITHMETIC` says, and otherwise whichever the models expect sooner.
  native,     ///< By cuBLAS alone.
  emulated,   ///< Wherever that is accurate, even if it is slower. For tests.
};

/// Which processors do a factorization's arithmetic.
enum class Mode : std::int64_t {
  automatic,  ///< As an option: the models decide, panel by panel.
  hybrid,     ///< The cores and the GPU. As an option: panels on the cores, updates on the GPU.
  native,     ///< The GPU alone.
  cpu,        ///< The cores alone.
};

enum class MemoryKind : std::int64_t { pageable, pinned, managed, device };

/// A numerical outcome. Later releases may add values.
enum class Status : std::int64_t {
  success,
  singular,               ///< A pivot is exactly zero; from `solve`, A determines no solution.
  not_converged,          ///< The iteration limit came first, or the iteration diverged.
  stagnated,              ///< Rounding keeps the true residual above the tolerance.
  not_positive_definite,  ///< Cholesky met a pivot, or CG a pᴴAp, that is not positive.
  not_finite,             ///< The data held, or the iteration made, a NaN or an infinity.
  breakdown,              ///< An iteration cannot take a step, even after a restart.
  cancelled,              ///< The progress callback returned false.
  inaccurate,             ///< X may be far from the solution, or misses the caller's tolerance.
  zero_pivot,             ///< `solve` met one without pivoting, though A need not be singular.
  not_symmetric,          ///< CG does not converge, and A is not Hermitian.
};

/// The enumerator's name, such as "not_converged".
STARLING_API const char* to_string(Status status) noexcept;
STARLING_API const char* to_string(Mode mode) noexcept;
STARLING_API const char* to_string(MemoryKind kind) noexcept;

/// The base of Starling's exceptions. Thrown as itself when the machine fails a valid call.
class STARLING_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Misuse. The message names the argument, and the arrays are as they were.
class STARLING_API ArgumentError : public Error {
 public:
  using Error::Error;
};

}  // namespace starling
