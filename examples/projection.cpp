// example_projection [rows]: repeats X = Pᵀ·Y, X = diag(h)·X, V += P·X with tall P and Y. They are
// `Matrix` objects, so they cross the bus once, and not once for each pass.
#include <chrono>

#include "examples/common.hpp"

namespace {

constexpr sl::Index width = 128;
constexpr int passes = 100;

template <class Run>
double milliseconds(Run run) {
  const auto start = std::chrono::steady_clock::now();
  run();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
      .count();
}

void print_traffic(const char* name, const std::vector<sl::Report>& reports) {
  sl::Index up = 0;
  sl::Index down = 0;
  for (const sl::Report& report : reports) {
    up += report.bytes_to_gpu();
    down += report.bytes_from_gpu();
  }
  std::printf("%-12s %12ld bytes to the GPU, %ld back\n", name, up, down);
}

/// P·diag(h)·Pᵀ·z by plain loops.
std::vector<double> projected(sl::View<const double> p, const std::vector<double>& h,
                              const std::vector<double>& z) {
  std::vector<double> x(p.columns);
  for (sl::Index j = 0; j < p.columns; ++j) {
    for (sl::Index i = 0; i < p.rows; ++i) x[j] += h[j] * p(i, j) * z[i];
  }
  return example::times(p, x);
}

bool project(sl::Index rows) {
  const std::vector<double> p_data = example::random_vector(rows * width, 1);
  const std::vector<double> y_data = example::random_vector(rows * width, 2);
  const std::vector<double> h_data = example::random_vector(width, 3);

  sl::Matrix<double> p(rows, width);
  sl::Matrix<double> y(rows, width);
  sl::Matrix<double> h(width, 1);
  sl::Matrix<double> x(width, width);
  sl::Matrix<double> v(rows, width);
  const std::vector<sl::Report> uploads{p.assign(sl::view(p_data, rows, width)),
                                        y.assign(sl::view(y_data, rows, width)),
                                        h.assign(sl::view(h_data, width, 1))};

  std::vector<sl::Report> steps;
  const auto submit_pass = [&] {
    steps.push_back(sl::gemm(1.0, sl::transposed(p), y, 0.0, x));
    steps.push_back(sl::scale_rows(h, x));
    steps.push_back(sl::gemm(1.0, p, x, 1.0, v));
  };

  // First with a wait after each pass, to time it, and then anew as a program would do it.
  std::vector<double> times(passes);
  for (double& time : times) {
    time = milliseconds([&] {
      submit_pass();
      v.wait();
    });
  }
  sl::scale(0.0, v).wait();
  const double together = milliseconds([&] {
    for (int pass = 0; pass < passes; ++pass) submit_pass();
    v.wait();
  });

  std::printf("P and Y are %ld x %ld; %d passes, twice%s\n", rows, width, passes,
              example::has_gpu() ? "" : "; no GPU is in use");
  std::printf("%-12s %12zu bytes\n", "inputs",
              (p_data.size() + y_data.size() + h_data.size()) * sizeof(double));
  print_traffic("assign", uploads);
  print_traffic("all passes", steps);
  std::sort(times.begin() + 1, times.end());
  std::printf("%-12s %12.3f ms\n", "first pass", times[0]);
  std::printf("%-12s %12.3f ms, the median\n", "the others", times[passes / 2]);
  std::printf("%-12s %12.3f ms a pass\n", "no waiting", together / passes);

  // V·w is `passes` times P·diag(h)·Pᵀ·(Y·w).
  const std::vector<double> w = example::random_vector(width, 4);
  std::vector<double> expected = projected(sl::view(p_data, rows, width), h_data,
                                           example::times(sl::view(y_data, rows, width), w));
  for (double& value : expected) value *= passes;
  const std::vector<double> result = v.to_vector();
  const double residual =
      example::distance(example::times(sl::view(result, rows, width), w), expected);
  const bool right = residual <= 1e-11;
  std::printf("%-12s %12.1e %s\n", "residual", residual, right ? "ok" : "WRONG");
  return right;
}

}  // namespace

int main(int argc, char** argv) { return example::main(argc, argv, 10'000, 1'000'000, project); }
