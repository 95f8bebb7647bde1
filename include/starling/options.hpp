// Options of the calls. Name the members you set: `{.tolerance = 1e-10}`.
//
// Each struct starts with its own size and only ever grows at its end, so that a program built
// against an older header gets the defaults for members it does not know. Leave `size` alone.
// A new member must start at a multiple of 8 bytes, beyond the padding of the older struct.
#pragma once

#include <cstddef>
#include <variant>
#include <vector>

#include <starling/cpu_gemm.hpp>
#include <starling/view.hpp>

namespace starling {

/// For calls that have no options of their own.
struct Options {
  std::size_t size = sizeof(Options);
  /// Rows and columns of a tile; 0 lets the models choose.
  Index tile = 0;
  Placement placement = Placement::automatic;
  /// The `cudaStream_t` whose earlier work produces the inputs. With none, a call on memory that
  /// CUDA knows waits for all earlier work on the device.
  void* stream = nullptr;
  /// For products across ranks, and for the solves with dense matrices.
  Arithmetic arithmetic = Arithmetic::automatic;
};

struct GemmOptions {
  std::size_t size = sizeof(GemmOptions);
  Index tile = 0;
  Placement placement = Placement::automatic;
  void* stream = nullptr;
  /// The GPUs that may compute: bit d stands for CUDA's device d. 0 stands for all that are in use.
  std::uint64_t gpus = 0;
  /// The share of the flops, from 0 to 1, that goes to the CPU, and there to `cpu_gemm` if that is
  /// given. A negative share lets the models choose.
  double cpu_share = -1;
  /// Takes the place of Starling's own routine in the CPU's share.
  CpuGemm cpu_gemm;
  /// Otherwise its calls take turns, also with those that other threads make.
  bool cpu_gemm_is_thread_safe = false;
  /// The same arguments give the same bits in every run on one machine, at some cost in speed.
  bool reproducible = false;
  /// A reproducible call is always `native`.
  Arithmetic arithmetic = Arithmetic::automatic;
};

/// Without pivoting, LU is only stable for matrices such as diagonally dominant ones.
enum class Pivoting : std::int64_t { partial, none };

struct LuOptions {
  std::size_t size = sizeof(LuOptions);
  /// The width of a block column.
  Index tile = 0;
  Placement placement = Placement::automatic;
  void* stream = nullptr;
  Mode mode = Mode::automatic;
  Pivoting pivoting = Pivoting::partial;
  /// For a view of host memory: the GPU's copy of the factors serves every solve, for as long as
  /// the `LuFactors` live and the GPU has room.
  bool keep_on_gpu = false;
  Arithmetic arithmetic = Arithmetic::automatic;
};

struct CholeskyOptions {
  std::size_t size = sizeof(CholeskyOptions);
  Index tile = 0;
  Placement placement = Placement::automatic;
  void* stream = nullptr;
  /// As in `LuOptions`.
  bool keep_on_gpu = false;
  Arithmetic arithmetic = Arithmetic::automatic;
};

enum class Preconditioner : std::int64_t {
  none,
  jacobi,
  /// A polynomial in the Jacobi-scaled matrix, whose eigenvalues should lie near the positive axis.
  chebyshev,
  /// Algebraic multigrid, for a sparse matrix that is positive definite or nearly so.
  amg,
};

/// Sets all n entries of z = M⁻¹·r, in host memory.
template <class T>
using HostPreconditioner = void (*)(const T* r, T* z, Index n, void* context);
/// The same in GPU memory. It only queues its work on `stream`, a `cudaStream_t`.
template <class T>
using GpuPreconditioner = void (*)(const T* r, T* z, Index n, void* stream, void* context);

/// No routine, or one for the scalar type of the call.
template <template <class> class Routine>
using OptionalRoutine = std::variant<std::monostate, Routine<float>, Routine<double>,
                                     Routine<std::complex<float>>, Routine<std::complex<double>>>;

/// No view, or one of the scalar type of the call.
using OptionalView =
    std::variant<std::monostate, View<const float>, View<const double>,
                 View<const std::complex<float>>, View<const std::complex<double>>>;

struct KrylovOptions {
  std::size_t size = sizeof(KrylovOptions);
  /// The bound on ‖b − Ax‖₂ / ‖b‖₂. If both tolerances are 0, it is 1e-8, or 1e-5 in single
  /// precision; where rounding allows no better, the square root of that is then enough.
  double tolerance = 0;
  /// A negative limit stands for 10 n, and at least 1000.
  Index max_iterations = -1;
  Preconditioner preconditioner = Preconditioner::jacobi;
  /// Start from what x holds, and not from zero.
  bool first_guess = false;
  /// The rows of a block. A matrix is cut into at most 128 blocks.
  Index tile = 0;
  Placement placement = Placement::automatic;
  void* stream = nullptr;
  /// A bound on ‖b − Ax‖₂. Meeting either tolerance is success.
  double absolute_tolerance = 0;
  /// The caller's own preconditioner. Either routine takes the place of `preconditioner`.
  OptionalRoutine<HostPreconditioner> precondition;
  OptionalRoutine<GpuPreconditioner> precondition_on_gpu;
  /// Called on the calling thread after each batch of iterations. False cancels the solve.
  bool (*progress)(Index iterations, double relative_residual, void* context) = nullptr;
  /// Passed to the three routines above.
  void* context = nullptr;
  /// Receives the recurrence's relative residual at the start, and after each iteration.
  std::vector<double>* history = nullptr;
  /// For `amg`: up to 32 columns in host memory that A maps to nearly zero away from the boundary,
  /// such as a solid's rigid-body modes. Left out, it is a constant.
  OptionalView near_null_space;
  /// For `gmres`: the iterations of a cycle, each of which stores two vectors. 0 stands for 30.
  Index restart = 0;
  /// Without a tolerance, bound the error in x too, which takes about one more solve.
  bool confirm = true;
};

}  // namespace starling
