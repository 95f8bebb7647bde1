// example_lu [n]: solves a random dense system.
#include "examples/common.hpp"

int main(int argc, char** argv) {
  return example::main(argc, argv, 3000, 8192, [](sl::Index n) {
    const std::vector<double> a = example::random_vector(n * n, 1);
    const std::vector<double> b = example::times(sl::view(a, n, n), example::random_vector(n, 2));

    std::vector<double> lu = a;  // Factored in place,
    std::vector<double> x = b;   // and solved in place.
    const auto factors = sl::lu(sl::view(lu, n, n));
    if (factors.status() != sl::Status::success) return false;
    factors.solve(sl::view(x, n, 1));

    const double residual = example::distance(example::times(sl::view(a, n, n), x), b);
    return example::print("LU", n, factors.report(), residual, 1e-10);
  });
}
