#include "algorithms/dense/lu_solve.hpp"

#include "api/dense/row_order.hpp"
#include "tests/codelets/on_worker.hpp"

namespace starling::tests {
namespace {

// The plans choose these schedules only by the size of a GPU's memory.
class SolveSchedules : public OnWorker {};
INSTANTIATE_TEST_SUITE_P(, SolveSchedules, workers, worker_name);

TEST_P(SolveSchedules, FusedOrInGroupsGiveTheSameSolution) {
  using T = std::complex<double>;
  constexpr Index n = 23;
  Dense<T> factors(n, n, random_);
  factors.for_each([](T& entry) { entry /= 4; });
  std::vector<std::int32_t> pivots(n);
  for (Index i = 0; i < n; ++i) {
    factors(i, i) += 2;
    pivots[i] = static_cast<std::int32_t>(between(random_, i + 1, n));
  }
  const Dense<T> a = recomposed(factors, pivots);
  const Dense<T> expected(n, 10, random_);

  for (const Operation operation : {Operation::none, Operation::transpose, Operation::adjoint}) {
    for (const algorithms::SolveSchedule schedule :
         {algorithms::SolveSchedule{.fused = true}, {.group = 3}}) {
      Dense<T> x = product(T{1}, a, expected, T{0}, expected, operation);
      run([&](Graph& graph) {
        algorithms::lu_solve<T>(graph, operation, {factors.view(), {}, {.columns = 5}},
                                api::RowOrder::tile_for(pivots), {x.view(), {}, {.columns = 3}},
                                schedule);
      });
      EXPECT_TRUE(is_near(x, expected, 100));
    }
  }
}

// A GPU has a kernel of its own for this, whose warps and thread blocks end at these orders.
TEST_P(SolveSchedules, OneRealVectorAtEveryKindOfEdge) {
  const auto check = [&]<class T>(T /*zero*/, Index n, Index width) {
    Dense<T> factors(n, n, random_);
    factors.for_each([&](T& entry) { entry /= static_cast<T>(n); });
    for (Index i = 0; i < n; ++i) factors(i, i) += static_cast<T>(1 + i % 3);
    const Dense<T> expected(n, 1, random_);
    Dense<T> x(n, 1);
    for (Index i = 0; i < n; ++i) {
      for (Index j = i; j < n; ++j) x(i, 0) += factors(i, j) * expected(j, 0);
    }
    for (Index i = n - 1; i >= 0; --i) {
      for (Index j = 0; j < i; ++j) x(i, 0) += factors(i, j) * x(j, 0);
    }
    run([&](Graph& graph) {
      algorithms::lu_solve<T>(graph, Operation::none, {factors.view(), {}, {.columns = width}}, {},
                              {x.view(), {}, {}}, {.fused = true});
    });
    EXPECT_TRUE(is_near(x, expected, 200)) << n << " in block columns of " << width;
  };
  for (const Index n : {1, 31, 33, 256, 257, 550, 1100}) {
    for (const Index width : {n, Index{256}, between(random_, n / 8 + 1, n)}) {
      check(float{}, n, width);
      check(double{}, n, width);
    }
  }
}

}  // namespace
}  // namespace starling::tests
