#include "tests/guest.hpp"

#include "tests/api/new_process.hpp"

namespace starling::tests {

void square(View<double> a, View<double> c) { gemm(1, a, a, 0, c, {.tile = 20}); }

void factor(View<double> a) { static_cast<void>(lu(a, {.tile = 20})); }

void solve(View<double> a, View<double> x) {
  const auto factors = lu(a, {.tile = 20});
  if (factors.info() == 0) factors.solve(x);
}

void as_guest(const std::function<void()>& body) { in_new_process(body); }

}  // namespace starling::tests
