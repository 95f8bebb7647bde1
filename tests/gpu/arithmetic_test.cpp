// Settings of the caller's process that would change our rounding.
#ifdef __x86_64__
#include <xmmintrin.h>
#endif

#include <cfenv>

#include "tests/gpu/jobs.hpp"

namespace starling::tests {
namespace {

[[maybe_unused]] constexpr unsigned flush_to_zero =
    0x8040;  // Of results and of operands, in MXCSR.

/// Each entry of the product is one rounded operation, whatever the order of the sums.
void expect_default_arithmetic(const GemmOptions& options) {
  constexpr Index n = 200;
  const double subnormal = 0x1p-1060;
  for (const auto& [x, y, product] : {std::array{1 + 0x1p-52, 1 + 0x1p-52, 1 + 0x1p-51},
                                      std::array{-1 - 0x1p-52, 1 + 0x1p-52, -1 - 0x1p-51},
                                      std::array{subnormal, 0.5, 0x1p-1061}}) {
    const std::vector<double> a(n, x);
    const std::vector<double> b(n, y);
    std::vector<double> c(n * n);
    const std::vector<double> expected(n * n, product);
    gemm(1, view(a, n, 1), view(b, 1, n), 0, view(c, n, n), options);
    // As bits, since the caller's own comparison may take subnormal numbers for zero.
    EXPECT_EQ(std::memcmp(c.data(), expected.data(), c.size() * sizeof(double)), 0) << x;
  }
}

TEST(Arithmetic, OurThreadsInheritNothingFromTheFirstCaller) {
  for (const int rounding : {FE_UPWARD, FE_DOWNWARD}) {
    in_new_process([&] {
      unsetenv("STARPU_NCPU");
      std::fesetround(rounding);
#ifdef __x86_64__
      _mm_setcsr(_mm_getcsr() | flush_to_zero);
#endif
      const GemmOptions on_workers{.tile = 50, .placement = Placement::cpu};
      expect_default_arithmetic(on_workers);
      expect_default_arithmetic({});
      EXPECT_EQ(std::fegetround(), rounding);
#ifdef __x86_64__
      EXPECT_EQ(_mm_getcsr() & flush_to_zero, flush_to_zero);
#endif
      std::fesetenv(FE_DFL_ENV);
      expect_default_arithmetic(on_workers);
    });
  }
}

#if STARLING_CUDA
/// The largest difference from the result in double precision on the cores, relative to its size.
template <class T, class Compute>
double error_on_gpu(const Dense<T>& a, Memory memory, Compute compute) {
  using Double = std::conditional_t<is_complex<T>, std::complex<double>, double>;
  std::vector<T> input = a.values;
  std::vector<T> result = a.values;
  std::vector<Double> exact_input(input.begin(), input.end());
  std::vector<Double> exact = exact_input;
  {
    const Placed first(input, memory);
    const Placed second(result, memory);
    compute(first.like(a), second.like(a), Placement::gpu);
  }
  compute(view(exact_input, a.rows, a.rows), view(exact, a.rows, a.rows), Placement::cpu);
  double error = 0;
  double size = 0;
  for (Index i = 0; i < std::ssize(exact); ++i) {
    if (i % (a.rows + 1) == 0) continue;  // The large diagonal would hide the rest.
    error = std::max(error, std::abs(Double(result[i]) - exact[i]));
    size = std::max(size, std::abs(exact[i]));
  }
  return error / size;
}

template <class T>
void expect_full_precision() {
  constexpr Index n = 1280;
  Random random(7);
  Dense<T> a(n, n);  // Hermitian, and just dominant enough to need no exchanges.
  for (Index j = 0; j < n; ++j) {
    a(j, j) = 90.1F;
    for (Index i = 0; i < j; ++i) {
      a(i, j) = random_scalar<T>(random);
      a(j, i) = narrowed<T>(conj(widened(a(i, j))));
    }
  }
  constexpr double tolerance = 8e-6;  // TF32 errs by up to 5e-4.
  for (const Index tile : {0, 256}) {
    const Memory memory = tile == 0 ? Memory::device : Memory::pageable;
    const auto expect_precise = [&](const char* name, auto compute) {
      EXPECT_LT(error_on_gpu(a, memory, compute), tolerance) << name << ", tile " << tile;
    };
    expect_precise("gemm", [&](auto x, auto y, Placement where) {
      gemm(1, x, x, 0, y, {.tile = tile, .placement = where});
    });
    for (const Pivoting pivoting : {Pivoting::partial, Pivoting::none}) {
      expect_precise("lu", [&](auto /*x*/, auto y, Placement where) {
        EXPECT_EQ(lu(y, {.tile = tile, .placement = where, .pivoting = pivoting}).info(), 0);
      });
    }
    for (const Triangle stored : {Triangle::lower, Triangle::upper}) {
      expect_precise("cholesky", [&](auto /*x*/, auto y, Placement where) {
        EXPECT_EQ(cholesky(stored, y, {.tile = tile, .placement = where}).info(), 0);
      });
    }
    expect_precise("qr", [&](auto /*x*/, auto y, Placement where) {
      EXPECT_EQ(qr(y, {.tile = tile, .placement = where}).status(), Status::success);
    });
    expect_precise("trmm", [&](auto x, auto y, Placement where) {
      trmm(Side::left, Triangle::lower, Diagonal::non_unit, 1, x, y,
           {.tile = tile, .placement = where});
    });
    // Twice, since A⁻¹·A has nothing beside its diagonal.
    expect_precise("lu's solve", [&](auto x, auto y, Placement where) {
      const auto factors = lu(x, {.tile = tile, .placement = where});
      for (const Operation operation : {Operation::none, Operation::adjoint})
        factors.solve(operation, y, {.placement = where});
    });
    expect_precise("cholesky's solve", [&](auto x, auto y, Placement where) {
      const auto factor = cholesky(Triangle::lower, x, {.tile = tile, .placement = where});
      for (int pass = 0; pass < 2; ++pass) factor.solve(y, {.placement = where});
    });
  }
}

TEST_F(CudaProcess, SinglePrecisionStaysFullWhereTheEnvironmentAsksForTf32) {
  setenv("NVIDIA_TF32_OVERRIDE", "1", 1);  // The driver reads it as it starts.
  in_new_process([] {
    unsetenv("STARPU_NCPU");
    expect_full_precision<float>();
    expect_full_precision<std::complex<float>>();
  });
  unsetenv("NVIDIA_TF32_OVERRIDE");
}
#endif

}  // namespace
}  // namespace starling::tests
