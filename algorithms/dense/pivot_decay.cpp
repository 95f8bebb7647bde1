#include "algorithms/dense/pivot_decay.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

namespace starling::algorithms {
namespace {

double typical_logarithm(std::span<const codelets::Pivot> pivots) {
  std::vector<float> sizes;
  for (const codelets::Pivot& pivot : pivots) sizes.push_back(pivot.flaws == 0 ? pivot.size : 0);
  const auto middle = sizes.begin() + std::ssize(sizes) / 2;
  std::ranges::nth_element(sizes, middle);
  return std::log10(*middle);
}

}  // namespace

// By then, about a third of the arithmetic has been started.
Index pivots_for_forecast(Index n) { return n / 6 >= 512 ? n / 6 : n; }

bool pivots_decay_too_fast(std::span<const codelets::Pivot> first, Index n, bool on_tensor_cores) {
  const std::size_t quarter = first.size() / 4;
  const auto level = [&](std::size_t i) {
    return typical_logarithm(first.subspan(i * quarter, quarter));
  };
  // The first quarter mostly shows the growth of the entries.
  const double earlier_fall = level(1) - level(2);
  const double fall = level(2) - level(3);
  const double quarters_left = real_of(n) / static_cast<double>(quarter) - 3.5;
  // In digits. The growth goes on and hides the rest of the fall: with singular values that fall
  // geometrically, these stand for condition numbers of about 3·10⁵ and 4·10⁶.
  const double most_fall = on_tensor_cores ? 1.7 : 2.7;
  // Neither a fall that slows nor a single step, as between two materials, would go on.
  const bool is_steady = fall > 0.8 * earlier_fall && earlier_fall > 0.2 * fall;
  return is_steady && fall * quarters_left > most_fall;
}

}  // namespace starling::algorithms
