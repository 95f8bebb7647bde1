// LU with partial pivoting of a random square matrix.
#include <complex>

#define lapack_complex_float std::complex<float>
#define lapack_complex_double std::complex<double>
#include <lapacke.h>

#include <limits>

#include "bench/race.hpp"

#if STARLING_CUDA
#include "bench/vendor.hpp"
#endif

namespace starling::bench {

template <class T>
Race race_lu(const Setting& setting) {
  const Index n = setting.n;
  const auto size = static_cast<double>(n);
  check_fits(3 * size * size * sizeof(T));
  const auto original = Buffer<T>::random(setting.where, n * n, 1);
  const Buffer<T> a(setting.where, n * n);
  std::vector<int> pivots(n);

  // L·(U·v) must be P·(A·v).
  const auto probe = Buffer<double>::random(Where::pageable, n, 2);
  const std::vector<double> v(probe.data(), probe.data() + n);
  const std::vector<double> av = times(original, v);
  const auto error = [&] {
    std::vector<double> expected = av;
    for (Index i = 0; i < n; ++i) std::swap(expected[i], expected.at(pivots[i] - 1));
    const Buffer<T> factors = a.on_host();
    return distance(times(factors, times(factors, v, Part::upper), Part::unit_lower), expected);
  };
  const Referee referee{[&] { a.assign(original); }, error,
                        (size + 10) * std::numeric_limits<T>::epsilon(), setting.repeat};

  Race race{.title = title("LU", setting, sizeof(T)), .flops = 2 * size * size * size / 3};
  const auto starling = [&](Placement placement) {
    const LuFactors<T> factors =
        lu(view(a.data(), n, n), {.tile = setting.tile, .placement = placement});
    std::copy(factors.pivots().begin(), factors.pivots().end(), pivots.begin());
    return std::vector{factors.report()};
  };
  if (!enter_starling(race, referee, setting, starling)) return race;

  if (const char* name = "OpenBLAS, threaded"; !setting.has_gpu && setting.wants(name)) {
    const auto threaded = [&, order = static_cast<int>(n)] {
      by_precision<T>(LAPACKE_sgetrf_work, LAPACKE_dgetrf_work)(LAPACK_COL_MAJOR, order, order,
                                                                a.data(), order, pivots.data());
    };
    race.enter(referee.time({name, threaded}), setting);
  }
#if STARLING_CUDA
  const char* name =
      setting.where == Where::device ? "cuSOLVER, resident" : "copy + cuSOLVER + copy";
  if (setting.has_gpu && setting.wants(name)) {
    race.enter(referee.time({name, cusolver(n, a, pivots)}), setting);
  }
#endif
  return race;
}

template decltype(race_lu<float>) race_lu<float>;
template decltype(race_lu<double>) race_lu<double>;

}  // namespace starling::bench
