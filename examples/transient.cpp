// example_transient [side]: heat dies away in a square whose edge is held at 0. It assembles linear
// finite elements on side² inner points, and takes Crank–Nicolson steps with one prepared matrix.
#include <array>
#include <numbers>

#include "examples/common.hpp"

namespace {

/// mass·M + stiffness·K, for two triangles in each cell of the mesh.
sl::SparseData<double> assemble(sl::Index side, double mass, double stiffness) {
  // Of a right triangle whose second corner has the right angle.
  constexpr std::array<std::array<double, 3>, 3> k{
      {{0.5, -0.5, 0}, {-0.5, 1, -0.5}, {0, -0.5, 0.5}}};
  const double area = 0.5 / std::pow(side + 1, 2);
  const auto unknown = [&](sl::Index i, sl::Index j) {
    return std::min(i, j) < 0 || std::max(i, j) == side ? -1 : i + j * side;
  };
  std::vector<sl::Index> rows;
  std::vector<sl::Index> columns;
  std::vector<double> values;
  const auto add_triangle = [&](const std::array<sl::Index, 3>& corners) {
    for (int p = 0; p < 3; ++p) {
      for (int q = 0; q < 3; ++q) {
        if (corners.at(p) < 0 || corners.at(q) < 0) continue;
        rows.push_back(corners.at(p));
        columns.push_back(corners.at(q));
        values.push_back(mass * area * (p == q ? 2 : 1) / 12 + stiffness * k.at(p).at(q));
      }
    }
  };
  for (sl::Index j = -1; j < side; ++j) {
    for (sl::Index i = -1; i < side; ++i) {
      add_triangle({unknown(i, j), unknown(i + 1, j), unknown(i + 1, j + 1)});
      add_triangle({unknown(i, j), unknown(i, j + 1), unknown(i + 1, j + 1)});
    }
  }
  return sl::assemble(sl::SparseForm::triplets, side * side, side * side, rows, columns, values);
}

/// sin(πx)·sin(πy), as it has decayed by that time.
std::vector<double> exact(sl::Index side, double time) {
  using std::numbers::pi;
  const auto wave = [&](sl::Index i) {
    return std::sin(pi * static_cast<double>(i + 1) / static_cast<double>(side + 1));
  };
  std::vector<double> u(side * side);
  for (sl::Index i = 0; i < side * side; ++i)
    u[i] = std::exp(-2 * pi * pi * time) * wave(i % side) * wave(i / side);
  return u;
}

}  // namespace

int main(int argc, char** argv) {
  return example::main(argc, argv, 300, 1000, [](sl::Index side) {
    constexpr int steps = 20;
    constexpr double dt = 0.0025;
    const sl::SparseData<double> left = assemble(side, 1, dt / 2);
    const sl::SparseData<double> right = assemble(side, 1, -dt / 2);
    const sl::PreparedMatrix a(left.view());
    std::vector<double> u = exact(side, 0);

    sl::KrylovResult result;
    for (int step = 1; step <= steps && result.status == sl::Status::success; ++step) {
      const std::vector<double> b = example::times(right, u);
      // Only the first solve sets up multigrid.
      result = sl::cg(a, b, u, {.preconditioner = sl::Preconditioner::amg, .first_guess = true});
      if (step == 1 || step == steps) {
        std::printf("step %2d: %ld iterations in %.3f s\n", step, result.iterations,
                    result.report.seconds());
      }
    }
    // The elements are accurate to second order in the mesh's spacing, and the steps in dt.
    const double bound = 4 / std::pow(side + 1, 2) + 3e-4;
    return example::print("The last step", left.rows, result.report,
                          example::distance(u, exact(side, steps * dt)), bound);
  });
}
