// example_heat [side]: heat in a steel cube whose faces are held at 20 °C, on a coarse grid of
// side³ points and a finer one. Each result is checked against what the theory gives.
#include <numbers>

#include "examples/common.hpp"

namespace {

constexpr double edge = 0.1;            // m
constexpr double conductivity = 50;     // W/(m·K)
constexpr double diffusivity = 1.3e-5;  // m²/s
constexpr double heating = 5e6;         // W/m³
constexpr double ambient = 20;          // °C
// The centre's steady rise, from the Fourier series of the continuous problem.
constexpr double exact_rise = 0.0562128 * heating * edge * edge / conductivity;

struct Grid {
  explicit Grid(sl::Index points)
      : side(points | 1),  // Odd, so that a point lies at the centre.
        spacing(edge / static_cast<double>(side + 1)),
        conduction(example::laplacian(side)),
        n(conduction.rows),
        source(n, heating * spacing * spacing / conductivity) {}

  /// diagonal·I + weight·K, dense.
  [[nodiscard]] std::vector<double> dense(double diagonal, double weight) const {
    std::vector<double> a(n * n);
    for (sl::Index i = 0; i < n; ++i) {
      a[i + i * n] = diagonal;
      for (sl::Index at = conduction.row_start[i]; at < conduction.row_start[i + 1]; ++at) {
        a[i + conduction.column_index[at] * n] += weight * conduction.values[at];
      }
    }
    return a;
  }

  [[nodiscard]] bool print_steady(const char* name, const sl::Report& report,
                                  const std::vector<double>& rise, double bound) const {
    const double residual = example::distance(example::times(conduction, rise), source);
    const bool right = example::print(name, n, report, residual, bound);
    std::printf("     centre: %.2f °C; an infinitely fine grid gives %.2f °C\n\n",
                ambient + rise[n / 2], ambient + exact_rise);
    return right;
  }

  sl::Index side;
  double spacing;
  sl::SparseData<double> conduction;
  sl::Index n;
  std::vector<double> source;
};

bool steady_by_lu(const Grid& grid) {
  std::printf("Heated evenly from within, on %ld³ points, as a dense system:\n", grid.side);
  std::vector<double> k = grid.dense(0, 1);
  std::vector<double> rise = grid.source;
  const auto factors = sl::lu(sl::view(k, grid.n, grid.n));
  factors.solve(sl::view(rise, grid.n, 1));
  return grid.print_steady("LU", factors.report(), rise, 1e-11);
}

bool steady_by_cg(const Grid& grid) {
  std::printf("The same on %ld³ points, as a sparse system:\n", grid.side);
  std::vector<double> rise(grid.n);
  const sl::KrylovResult result = sl::cg(grid.conduction.view(), grid.source, rise);
  return grid.print_steady("CG", result.report, rise, 1.001e-8);
}

// One time step multiplies the temperatures by a matrix, so squaring that doubles the time.
bool cooling_by_gemm(const Grid& grid) {
  constexpr int squarings = 5;
  constexpr double step = 0.125;  // In units of spacing² / diffusivity; under 1/6 is stable.
  std::printf("Cooling: %d time steps at once, by squaring the matrix of one step %d times:\n",
              1 << squarings, squarings);
  const sl::Index n = grid.n;
  const std::vector<double> one_step = grid.dense(1, -step);
  sl::Matrix<double> steps(sl::view(one_step, n, n));
  sl::Matrix<double> squared(n, n);
  sl::Report last;
  for (int i = 0; i < squarings; ++i) {
    last.wait();  // Only so that the last product is timed alone.
    last = sl::gemm(1.0, steps, steps, 0.0, squared);
    std::swap(steps, squared);
  }

  // A half sine wave along each axis keeps its shape, and fades at a known rate.
  const double angle = std::numbers::pi / static_cast<double>(grid.side + 1);
  const double fading = std::pow(1 - 6 * step * (1 - std::cos(angle)), 1 << squarings);
  std::vector<double> start(n, 80.0);
  std::vector<double> expected(n);
  for (sl::Index i = 0; i < n; ++i) {
    for (const sl::Index stride : {sl::Index{1}, grid.side, grid.side * grid.side}) {
      start[i] *= std::sin(angle * static_cast<double>(i / stride % grid.side + 1));
    }
    expected[i] = fading * start[i];
  }
  std::vector<double> end(n);
  sl::gemm(1.0, steps, sl::view(start, n, 1), 0.0, sl::view(end, n, 1));

  const bool right = example::print("GEMM", n, last, example::distance(end, expected), 1e-11);
  std::printf("     centre: from %.2f °C to %.2f °C in %.1f s\n", ambient + start[n / 2],
              ambient + end[n / 2],
              (1 << squarings) * step * grid.spacing * grid.spacing / diffusivity);
  return right;
}

// The largest coarse grid whose dense matrices are quick to multiply and fit in memory.
sl::Index side_for(const sl::SystemInfo& machine) {
  const sl::Index by_speed = machine.cuda_workers > 0 ? 21 : machine.cpu_workers >= 8 ? 17 : 13;
  const double entries = static_cast<double>(machine.memory_bytes) / (8 * sizeof(double));
  return std::min(by_speed, static_cast<sl::Index>(std::pow(entries, 1.0 / 6)) - 1);
}

}  // namespace

int main(int argc, char** argv) {
  return example::main(argc, argv, 0, 0, [](sl::Index given) {
    const sl::SystemInfo& machine = sl::system_info();
    std::printf("Workers: %d CPU (%s), %d CUDA\n", machine.cpu_workers, machine.cpu_name.c_str(),
                machine.cuda_workers);
    for (const sl::GpuInfo& gpu : machine.gpus) {
      if (gpu.workers > 0) std::printf("GPU %d: %s\n", gpu.device, gpu.name.c_str());
    }
    if (machine.cuda_workers == 0) std::printf("No GPU in use: %s\n", machine.no_gpu_why.c_str());
    std::printf("\nA steel cube of %.0f cm, with its faces at %.0f °C.\n\n", 100 * edge, ambient);

    const Grid coarse(given > 0 ? given : side_for(machine));
    const bool lu = steady_by_lu(coarse);
    const bool cg = steady_by_cg(Grid(coarse.side * coarse.side / 3 + coarse.side));
    return cooling_by_gemm(coarse) && lu && cg;
  });
}
