// Cholesky's factorization of a random lower triangle with a dominant diagonal.
#include <optional>

#include "bench/race.hpp"
#include "bench/threaded_blas.hpp"

#if STARLING_CUDA
#include "bench/vendor.hpp"
#endif

namespace starling::bench {

template <class T>
Race race_cholesky(const Setting& setting) {
  const Index n = setting.n;
  const auto order = static_cast<double>(n);
  check_fits(order * order * sizeof(T));
  const Buffer<T> a(setting.where, n * n);
  a.randomize(1, n);
  std::optional<Buffer<T>> original;
  if (setting.where == Where::device) original.emplace(Where::device, a.size()).assign(a);

  // L·(Lᵀ·v) must be A·v.
  const std::vector<double> v = example::random_vector(n, 2);
  const std::vector<double> expected = symmetric_times(a, v);
  const Referee referee{
      [&] { original ? a.assign(*original) : a.randomize(1, n); },
      [&] {
        return distance(times(a, times(a, v, Part::lower_transposed), Part::lower), expected);
      },
      4 * (std::sqrt(order) + 4) * std::numeric_limits<T>::epsilon(), setting.repeat};
  Race race{.title = title("Cholesky", setting, sizeof(T)), .flops = order * order * order / 3};
  const auto starling = [&](Placement placement) {
    return std::vector{cholesky(Triangle::lower, view(a.data(), n, n),
                                {.tile = setting.tile, .placement = placement})
                           .report()};
  };
  if (!enter_starling(race, referee, setting, starling)) return race;

  if (const auto blas = ThreadedBlas::for_race(setting)) {
    blas->enter(race, referee, setting, [&] { blas->potrf(n, a.data()); });
  }
#if STARLING_CUDA
  const bool resident = setting.where == Where::device;
  const char* name = resident ? "cuSOLVER, resident" : "copy + cuSOLVER + copy";
  if (setting.has_gpu && setting.wants(name)) {
    race.enter(referee.time({name, cusolver_cholesky(n, a, false)}), setting);
  }
  name = "triangle + cuSOLVER + triangle";
  if (setting.has_gpu && !resident && setting.wants(name)) {
    race.enter(referee.time({name, cusolver_cholesky(n, a, true)}), setting);
  }
#endif
  return race;
}

template decltype(race_cholesky<float>) race_cholesky<float>;
template decltype(race_cholesky<double>) race_cholesky<double>;

}  // namespace starling::bench
