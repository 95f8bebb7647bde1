// A triangular solve with n right-hand sides, and a Gram matrix, both of order n.
#include "bench/race.hpp"

#if STARLING_CUDA
#include "bench/vendor.hpp"
#endif

namespace starling::bench {
namespace {

/// The routine reads A and writes B. `error` judges B.
template <class T>
Race race_level3(Routine routine, const Setting& setting, const Buffer<T>& a, const Buffer<T>& b,
                 const std::function<double()>& error) {
  const Index n = setting.n;
  const auto order = static_cast<double>(n);
  const Buffer<T> original(b.where(), b.size());
  original.assign(b);
  const Referee referee{[&] { b.assign(original); }, error,
                        4 * (std::sqrt(order) + 4) * std::numeric_limits<T>::epsilon(),
                        setting.repeat};
  const bool solves = routine == Routine::trsm;
  Race race{.title = title(solves ? "TRSM" : "SYRK", setting, sizeof(T)),
            .flops = order * order * order};
  const auto starling = [&](Placement placement) {
    const Options options{.tile = setting.tile, .placement = placement};
    const View<T> given = view(a.data(), n, n);
    const View<T> result = view(b.data(), n, n);
    return std::vector{
        solves ? trsm(Side::left, Triangle::lower, Diagonal::non_unit, 1, given, result, options)
               : syrk(Triangle::lower, 1, given, 0, result, options)};
  };
  if (!enter_starling(race, referee, setting, starling)) return race;

#if STARLING_CUDA
  const bool resident = setting.where == Where::device;
  const char* name = resident ? "cuBLAS, resident" : "copy + cuBLAS + copy";
  if (setting.has_gpu && setting.wants(name))
    race.enter(referee.time({name, cublas_level3(routine, n, a, b)}), setting);
  name = "cuBLASXt, best block";
  if (setting.has_gpu && !resident && setting.wants(name))
    race.enter(referee.time_best(cublas_xt_level3(name, routine, n, a, b)), setting);
#endif
  return race;
}

template <class T>
std::array<Buffer<T>, 2> two_squares(const Setting& setting, bool is_dominant) {
  const Index n = setting.n;
  check_fits(3 * static_cast<double>(n) * static_cast<double>(n) * sizeof(T));
  const Buffer<T> a(setting.where, n * n);
  a.randomize(1, is_dominant ? n : 0);
  return {a, Buffer<T>::random(setting.where, n * n, 2)};
}

}  // namespace

template <class T>
Race race_trsm(const Setting& setting) {
  const auto squares = two_squares<T>(setting, true);
  const Buffer<T>& a = squares[0];
  const Buffer<T>& b = squares[1];
  const std::vector<double> v = example::random_vector(setting.n, 3);
  const std::vector<double> expected = times(b, v);
  return race_level3<T>(Routine::trsm, setting, a, b,
                        [&] { return distance(times(a, times(b, v), Part::lower), expected); });
}

template <class T>
Race race_syrk(const Setting& setting) {
  const auto squares = two_squares<T>(setting, false);
  const Buffer<T>& a = squares[0];
  const Buffer<T>& c = squares[1];
  const std::vector<double> v = example::random_vector(setting.n, 3);
  const std::vector<double> expected = times(a, transpose_times(a, v));
  return race_level3<T>(Routine::herk, setting, a, c,
                        [&] { return distance(symmetric_times(c, v), expected); });
}

template decltype(race_trsm<float>) race_trsm<float>;
template decltype(race_trsm<double>) race_trsm<double>;
template decltype(race_syrk<float>) race_syrk<float>;
template decltype(race_syrk<double>) race_syrk<double>;

}  // namespace starling::bench
