// The last rank exits in the middle of a solve, from the routine that the argument names. Starling
// has initialized MPI, so it is also the one to finalize it.
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include <starling/starling.hpp>

namespace sl = starling;

int main(int /*argc*/, char** argv) try {
  std::atexit([] { std::puts("exited cleanly"); });
  static const sl::Cluster cluster;
  constexpr int n = 100;
  sl::SparseData<double> diagonal{n, n};
  for (int i = 0; i < n; ++i) {
    diagonal.row_start.push_back(i + 1);
    diagonal.column_index.push_back(i);
    diagonal.values.push_back(i + 1);
  }
  static const auto a = sl::DistributedCsr<double>::scatter(cluster, diagonal);
  static const bool leaves = cluster.rank() + 1 == cluster.size();
  sl::KrylovOptions options{.preconditioner = sl::Preconditioner::none};
  if (std::string_view(argv[1]) == "progress") {
    options.progress = [](sl::Index, double, void*) { return leaves ? std::exit(0), false : true; };
  } else {
    options.precondition = +[](const double* r, double* z, sl::Index rows, void* /*context*/) {
      if (leaves) std::exit(0);
      std::copy_n(r, rows, z);
    };
  }
  const std::vector<double> b(a.local().rows, 1.0);
  std::vector<double> x(b.size());
  static_cast<void>(cg(a, b, x, options));
  std::abort();
} catch (const std::exception& error) {
  std::puts(error.what());
}
