// C += A·B for random square matrices.
#include <cblas.h>

#include <limits>

#include "bench/race.hpp"

#if STARLING_CUDA
#include "bench/vendor.hpp"
#endif

namespace starling::bench {

template <class T>
Race race_gemm(const Setting& setting) {
  const Index n = setting.n;
  const auto size = static_cast<double>(n);
  check_fits(4 * size * size * sizeof(T));
  const auto a = Buffer<T>::random(setting.where, n * n, 1);
  const auto b = Buffer<T>::random(setting.where, n * n, 2);
  const auto c = Buffer<T>::random(setting.where, n * n, 3);

  // Each run must add A·(B·v) to C·v.
  const auto probe = Buffer<double>::random(Where::pageable, n, 4);
  const std::vector<double> v(probe.data(), probe.data() + n);
  const std::vector<double> gain = times(a, times(b, v));
  const auto referee_of = [&](const Buffer<T>& result) {
    const auto error = [&, result,
                        before = std::make_shared<std::vector<double>>(times(result, v))] {
      std::vector<double> expected = std::exchange(*before, times(result, v));
      for (Index i = 0; i < n; ++i) expected[i] += gain[i];
      return distance(*before, expected);
    };
    return Referee{[] {}, error, 20 * std::sqrt(size) * std::numeric_limits<T>::epsilon(),
                   setting.repeat};
  };
  const Referee referee = referee_of(c);

  Race race{.title = title("GEMM", setting, sizeof(T)), .flops = 2 * size * size * size};
  const auto starling = [&](Placement placement) {
    return gemm(1, view(a.data(), n, n), view(b.data(), n, n), 1, view(c.data(), n, n),
                {.tile = setting.tile, .placement = placement});
  };
  if (!enter_starling(race, referee, setting, starling)) return race;

  if (!setting.has_gpu) {
    const auto threaded = [&, order = static_cast<int>(n)] {
      by_precision<T>(cblas_sgemm, cblas_dgemm)(CblasColMajor, CblasNoTrans, CblasNoTrans, order,
                                                order, order, 1, a.data(), order, b.data(), order,
                                                1, c.data(), order);
    };
    race.timings.push_back(referee.time({"OpenBLAS, threaded", threaded}));
  }
#if STARLING_CUDA
  if (setting.has_gpu) {
    race.timings.push_back(referee.time(cublas(n, a, b, c)));
    if (setting.where != Where::device) {
      race.timings.push_back(referee.time_best(cublas_xt(n, a, b, c)));
      const Buffer<T> resident = c.in(Where::device);
      race.timings.push_back(
          referee_of(resident).time(cublas(n, a.in(Where::device), b.in(Where::device), resident)));
    }
  }
#endif
  return race;
}

template decltype(race_gemm<float>) race_gemm<float>;
template decltype(race_gemm<double>) race_gemm<double>;

}  // namespace starling::bench
