// example_cg [side]: solves Poisson's equation on a cube of side³ points.
#include "examples/common.hpp"

int main(int argc, char** argv) {
  return example::main(argc, argv, 64, 160, [](sl::Index side) {
    const sl::SparseData<double> a = example::laplacian(side);
    const std::vector<double> b(a.rows, 1.0);
    std::vector<double> x(a.rows);

    const sl::KrylovResult result =
        sl::cg(sl::csr(a.rows, a.columns, a.row_start, a.column_index, a.values), b, x,
               {.tolerance = 1e-8});

    std::printf("%s after %ld iterations\n", sl::to_string(result.status), result.iterations);
    const double residual = example::distance(example::times(a, x), b);
    return example::print("CG", a.rows, result.report, residual, 1.001e-8);
  });
}
