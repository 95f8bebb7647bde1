#include "bindings/lapack/finite.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstdint>
#include <limits>
#include <system_error>
#include <thread>
#include <vector>

#include "bindings/lapack/threshold.hpp"

namespace starling::lapack {
namespace {

/// Adding one to an exponent of all ones carries into the sign. On integers, this vectorizes.
template <class R>
bool run_is_finite(const R* values, Index count) {
  using Bits = std::conditional_t<sizeof(R) == sizeof(std::uint32_t), std::uint32_t, std::uint64_t>;
  constexpr auto exponent = std::bit_cast<Bits>(std::numeric_limits<R>::infinity());
  constexpr auto one = std::bit_cast<Bits>(std::numeric_limits<R>::min());
  Bits carries = 0;
  for (Index i = 0; i < count; ++i) carries |= (std::bit_cast<Bits>(values[i]) & exponent) + one;
  return carries >> (std::numeric_limits<Bits>::digits - 1) == 0;
}

}  // namespace

template <Scalar T>
bool all_finite(View<const T> a) {
  constexpr Index worth_a_thread = Index{1}
                                   << 19;  // Entries: ten times as long as it takes to start.
  const Index parts = std::clamp<Index>(a.rows * a.columns / worth_a_thread, 1, allowed_cpus());
  std::atomic<bool> finite = true;
  const auto scan = [&](Index part) {
    for (Index j = a.columns * part / parts; j < a.columns * (part + 1) / parts; ++j) {
      const auto* reals = reinterpret_cast<const Real<T>*>(&a(0, j));
      if (!run_is_finite(reals, a.rows * (is_complex<T> ? 2 : 1))) finite = false;
    }
  };
  std::vector<std::jthread> helpers;
  for (Index part = 1; part < parts; ++part) {
    try {
      helpers.emplace_back(scan, part);
    } catch (const std::system_error&) {
      scan(part);
    }
  }
  scan(0);
  helpers.clear();
  return finite;
}

template bool all_finite(View<const float>);
template bool all_finite(View<const double>);
template bool all_finite(View<const std::complex<float>>);
template bool all_finite(View<const std::complex<double>>);

}  // namespace starling::lapack
