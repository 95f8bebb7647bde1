// QR of a random square matrix, and least squares with a tall one.
#include <numeric>

#include "bench/race.hpp"
#include "bench/threaded_blas.hpp"

#if STARLING_CUDA
#include "bench/vendor.hpp"
#endif

namespace starling::bench {

template <class T>
Race race_qr(const Setting& setting) {
  const Index n = setting.n;
  const auto order = static_cast<double>(n);
  check_fits(2 * order * order * sizeof(T));
  const Buffer<T> a(setting.where, n * n);
  a.randomize(1);
  const Buffer<T> original = Buffer<T>::random(setting.where, n * n, 1);

  // Q is orthogonal, so (R·u)ᵀ·(R·v) must be (A·u)ᵀ·(A·v).
  const std::vector<double> u = example::random_vector(n, 2);
  const std::vector<double> v = example::random_vector(n, 3);
  const auto inner_products = [&](Part part) {
    const std::vector<double> x = times(a, u, part);
    const std::vector<double> y = times(a, v, part);
    return std::vector{std::inner_product(x.begin(), x.end(), x.begin(), 0.0),
                       std::inner_product(x.begin(), x.end(), y.begin(), 0.0)};
  };
  const std::vector<double> expected = inner_products(Part::all);
  const Referee referee{
      [&] { a.assign(original); }, [&] { return distance(inner_products(Part::upper), expected); },
      4 * (std::sqrt(order) + 4) * std::numeric_limits<T>::epsilon(), setting.repeat};
  Race race{.title = title("QR", setting, sizeof(T)), .flops = 4 * order * order * order / 3};
  const auto starling = [&](Placement placement) {
    return std::vector{
        qr(view(a.data(), n, n), {.tile = setting.tile, .placement = placement}).report()};
  };
  if (!enter_starling(race, referee, setting, starling)) return race;
  if (const auto blas = ThreadedBlas::for_race(setting)) {
    blas->enter(race, referee, setting, [&] { blas->geqrf(n, a.data()); });
  }
#if STARLING_CUDA
  const char* name =
      setting.where == Where::device ? "cuSOLVER, resident" : "copy + cuSOLVER + copy";
  if (setting.has_gpu && setting.wants(name))
    race.enter(referee.time({name, cusolver_qr(n, a)}), setting);
#endif
  return race;
}

// b lies in A's range, so the solution is known.
template <class T>
Race race_least_squares(const Setting& setting) {
  const Index m = setting.n;
  const Index n = setting.columns > 0 ? setting.columns : std::min<Index>(128, m / 2);
  if (2 * n > m || n == 0) throw ArgumentError("--n must be at least twice --columns");
  check_fits(2 * static_cast<double>(m) * static_cast<double>(n) * sizeof(T));
  const Buffer<T> given_a = Buffer<T>::random(setting.where, m * n, 1);
  const std::vector<double> solution = example::random_vector(n, 2);
  const std::vector<double> product = times(given_a, solution);
  const Buffer<T> given_b(setting.where,
                          std::span<const T>(std::vector<T>(product.begin(), product.end())));
  const Buffer<T> a(setting.where, m * n);
  const Buffer<T> b(setting.where, m);
  const Buffer<T> x(setting.where, n);

  const auto reset = [&] {
    a.assign(given_a);
    b.assign(given_b);
    x.assign(given_b.part(0, n));
  };
  const auto error = [&] {
    const Buffer<T> found = x.on_host();
    return distance(std::vector<double>(found.data(), found.data() + n), solution);
  };
  const Referee referee{reset, error, 200 * std::numeric_limits<T>::epsilon(), setting.repeat};
  Race race{
      .title = title("Least squares with " + std::to_string(n) + " columns", setting, sizeof(T)),
      .flops = 2 * static_cast<double>(n * n) * static_cast<double>(3 * m - n) / 3};
  const auto starling = [&](Placement placement) {
    return std::vector{least_squares(view(a.data(), m, n), view(b.data(), m, 1),
                                     view(x.data(), n, 1),
                                     {.tile = setting.tile, .placement = placement})
                           .report};
  };
  if (!enter_starling(race, referee, setting, starling)) return race;
#if STARLING_CUDA
  const char* name =
      setting.where == Where::device ? "cuSOLVER, resident" : "copy + cuSOLVER + copy";
  if (setting.has_gpu && setting.wants(name))
    race.enter(referee.time({name, cusolver_least_squares(a, b, x)}), setting);
#endif
  return race;
}

template decltype(race_least_squares<float>) race_least_squares<float>;
template decltype(race_least_squares<double>) race_least_squares<double>;
template decltype(race_qr<float>) race_qr<float>;
template decltype(race_qr<double>) race_qr<double>;

}  // namespace starling::bench
