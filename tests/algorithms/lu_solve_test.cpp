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

}  // namespace
}  // namespace starling::tests
