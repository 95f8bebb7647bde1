// example_gemm [n]: multiplies two random matrices in ordinary memory.
#include "examples/common.hpp"

int main(int argc, char** argv) {
  return example::main(argc, argv, 2000, 8192, [](sl::Index n) {
    const std::vector<double> a = example::random_vector(n * n, 1);
    const std::vector<double> b = example::random_vector(n * n, 2);
    std::vector<double> c(n * n);

    const sl::Report report =
        sl::gemm(1.0, sl::view(a, n, n), sl::view(b, n, n), 0.0, sl::view(c, n, n));

    // If C is A·B, then C·v is A·(B·v).
    const std::vector<double> v = example::random_vector(n, 3);
    const double residual =
        example::distance(example::times(sl::view(c, n, n), v),
                          example::times(sl::view(a, n, n), example::times(sl::view(b, n, n), v)));
    return example::print("GEMM", n, report, residual, 1e-12);
  });
}
