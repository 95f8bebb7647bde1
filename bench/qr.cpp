// QR of a random square matrix.
#include <numeric>

#include "bench/race.hpp"
#include "bench/threaded_blas.hpp"

namespace starling::bench {

template <class T>
Race race_qr(const Setting& setting) {
  const Index n = setting.n;
  const auto order = static_cast<double>(n);
  check_fits(order * order * sizeof(T));
  const Buffer<T> a(setting.where, n * n);
  a.randomize(1);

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
      [&] { a.randomize(1); }, [&] { return distance(inner_products(Part::upper), expected); },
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
  return race;
}

template decltype(race_qr<float>) race_qr<float>;
template decltype(race_qr<double>) race_qr<double>;

}  // namespace starling::bench
