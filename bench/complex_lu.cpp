// LU of a random complex matrix, against cuSOLVER.
#include <complex>
#include <limits>

#include "bench/race.hpp"

#if STARLING_CUDA
#include "bench/vendor.hpp"
#endif

namespace starling::bench {
namespace {

using ComplexEntry = std::complex<double>;

/// That part of a square matrix in host memory, times x.
std::vector<ComplexEntry> part_times(const Buffer<double>& a, Part part,
                                     const std::vector<ComplexEntry>& x) {
  const Index n = std::ssize(x);
  const View<ComplexEntry> entries = view(reinterpret_cast<ComplexEntry*>(a.data()), n, n);
  std::vector<ComplexEntry> y = part == Part::unit_lower ? x : std::vector<ComplexEntry>(n);
  const auto add_rows = [&](Index begin, Index end) {
    for (Index j = 0; j < n; ++j) {
      const Index first = part == Part::unit_lower ? std::max(begin, j + 1) : begin;
      const Index last = part == Part::upper ? std::min(end, j + 1) : end;
      for (Index i = first; i < last; ++i) y[i] += entries(i, j) * x[j];
    }
  };
  in_parallel(n, add_rows, n);
  return y;
}

std::vector<double> reals_of(const std::vector<ComplexEntry>& x) {
  const auto* const first = reinterpret_cast<const double*>(x.data());
  return {first, first + 2 * x.size()};
}

}  // namespace

Race race_complex_lu(const Setting& setting) {
  const Index n = setting.n;
  const auto order = static_cast<double>(n);
  check_fits(2 * order * order * sizeof(ComplexEntry));
  const auto original = Buffer<double>::random(setting.where, 2 * n * n, 1);
  const Buffer<double> a(setting.where, original.size());
  std::vector<int> pivots(n);

  // L·(U·v) must be P·(A·v).
  const std::vector<double> probe = example::random_vector(n, 2);
  const std::vector<ComplexEntry> v(probe.begin(), probe.end());
  const std::vector<ComplexEntry> image = part_times(original.on_host(), Part::all, v);
  const auto error = [&] {
    std::vector<ComplexEntry> expected = image;
    for (Index i = 0; i < n; ++i) std::swap(expected[i], expected.at(pivots[i] - 1));
    const Buffer<double> factors = a.on_host();
    return distance(
        reals_of(part_times(factors, Part::unit_lower, part_times(factors, Part::upper, v))),
        reals_of(expected));
  };
  const Referee referee{[&] { a.assign(original); }, error,
                        (order + 10) * std::numeric_limits<double>::epsilon(), setting.repeat};
  Race race{.title = title("Complex LU", setting, sizeof(double)),
            .flops = 8 * order * order * order / 3};
  const auto starling = [&](Placement placement) {
    const LuFactors<ComplexEntry> factors =
        lu(view(reinterpret_cast<ComplexEntry*>(a.data()), n, n),
           {.tile = setting.tile, .placement = placement});
    std::ranges::copy(factors.pivots(), pivots.begin());
    return std::vector{factors.report()};
  };
  if (!enter_starling(race, referee, setting, starling)) return race;
#if STARLING_CUDA
  const char* name =
      setting.where == Where::device ? "cuSOLVER, resident" : "copy + cuSOLVER + copy";
  if (setting.has_gpu && setting.wants(name))
    race.enter(referee.time({name, cusolver(n, a, Pivoting::partial, pivots)}), setting);
#endif
  return race;
}

}  // namespace starling::bench
