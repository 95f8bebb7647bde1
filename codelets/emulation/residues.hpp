// Exact integer products from 8-bit ones, for the host and for kernels alike. An integer is split
// into its residues modulo coprime numbers up to 256, the residues are multiplied and summed for
// each modulus, and the Chinese remainder theorem rebuilds the sum. This is Ozaki's second scheme
// (Ozaki, Uchino and Imamura, arXiv 2504.08009).
#pragma once

#include <array>
#include <utility>

#include "codelets/support/codelet.hpp"

namespace starling::codelets::emulation {

__extension__ using Int128 = __int128;
__extension__ using Unsigned128 = unsigned __int128;

inline constexpr int most_moduli = 16;
inline constexpr std::array<unsigned, most_moduli> moduli{256, 255, 253, 251, 247, 241, 239, 233,
                                                          229, 227, 223, 217, 211, 199, 197, 193};

/// So many products of bytes have a sum under 2³¹.
inline constexpr Index deepest_sum = 32768;

constexpr Unsigned128 product_of_moduli(int first, int end) {
  Unsigned128 product = 1;
  for (int i = first; i < end; ++i) product *= moduli[i];
  return product;
}

struct Modulus {
  unsigned value = 0;
  unsigned reciprocal = 0;  ///< 2³⁹ / value, rounded up.

  static constexpr Modulus of(unsigned value) {
    return {value, static_cast<unsigned>(((std::uint64_t{1} << 39U) + value - 1) / value)};
  }

  /// For x under 2³¹.
  [[nodiscard]] STARLING_ANYWHERE unsigned reduce(unsigned x) const {
#ifdef __CUDA_ARCH__
    return x - (__umulhi(x, reciprocal) >> 7U) * value;
#else
    return x - static_cast<unsigned>(std::uint64_t{x} * reciprocal >> 39U) * value;
#endif
  }
};

/// `sum` plus the dot product of two words' bytes.
STARLING_ANYWHERE inline unsigned add_byte_products(unsigned a, unsigned b, unsigned sum) {
#if __CUDA_ARCH__ >= 610
  return __dp4a(a, b, sum);
#else
  for (unsigned at = 0; at < 32; at += 8) sum += (a >> at & 255U) * (b >> at & 255U);
  return sum;
#endif
}

/// Takes x to the residue of `factor`·x, by weighing the bytes of x + 2⁶³.
struct Splitter {
  Modulus modulus;
  std::uint64_t weights = 0;
  unsigned offset = 0;

  static constexpr Splitter of(unsigned modulus, unsigned factor) {
    Splitter splitter{Modulus::of(modulus)};
    std::uint64_t weight = factor;
    for (unsigned at = 0; at < 64; at += 8, weight = weight * 256 % modulus)
      splitter.weights |= weight << at;
    splitter.offset = modulus - static_cast<unsigned>((Unsigned128{factor} << 63U) % modulus);
    return splitter;
  }

  [[nodiscard]] STARLING_ANYWHERE unsigned residue(std::int64_t x) const {
    const std::uint64_t bytes = static_cast<std::uint64_t>(x) ^ std::uint64_t{1} << 63U;
    const unsigned low =
        add_byte_products(static_cast<unsigned>(bytes), static_cast<unsigned>(weights), offset);
    return modulus.reduce(add_byte_products(static_cast<unsigned>(bytes >> 32U),
                                            static_cast<unsigned>(weights >> 32U), low));
  }
};

/// The factors of a product.
enum Factor { left, right };

/// For the first `count` moduli p, whose product is P. The left factor's residues are multiplied by
/// the inverse of P/p, which saves `rebuilt` from doing that for every entry of the result.
constexpr std::array<Splitter, most_moduli> splitters_for(Factor factor, int count) {
  std::array<Splitter, most_moduli> splitters{};
  for (int i = 0; i < count; ++i) {
    const auto others = static_cast<unsigned>(product_of_moduli(0, count) / moduli[i] % moduli[i]);
    unsigned inverse = 1;
    while (factor == left && inverse * others % moduli[i] != 1) ++inverse;
    splitters[i] = Splitter::of(moduli[i], inverse);
  }
  return splitters;
}

/// Calls `body` with each of 0 to Count − 1 as a constant.
template <int Count, class Body>
STARLING_ANYWHERE void unrolled(Body body) {
  [&]<int... I>(std::integer_sequence<int, I...> /*all*/) {
    (body(std::integral_constant<int, I>{}), ...);
  }
  (std::make_integer_sequence<int, Count>{});
}

/// The x within ±0.499·P that is congruent to Σ residue(i)·P/pᵢ. A residue may be up to three times
/// its modulus. Three moduli at a time are combined in 32 bits, which saves most wide products.
template <int Count, class Residue>
STARLING_ANYWHERE Int128 rebuilt(Residue residue) {
  constexpr Unsigned128 all = product_of_moduli(0, Count);
  Unsigned128 sum = 0;
  float wraps = 0.5F;
  unrolled<(Count + 2) / 3>([&](auto group) {
    constexpr int first = 3 * decltype(group)::value;
    constexpr int size = Count - first < 3 ? Count - first : 3;
    constexpr auto product = static_cast<unsigned>(product_of_moduli(first, first + size));
    unsigned combined = 0;
    unrolled<size>([&](auto member) {
      constexpr int i = first + decltype(member)::value;
      constexpr unsigned weight = product / moduli[i];
      combined += residue(std::integral_constant<int, i>{}) * weight;
    });
    constexpr Unsigned128 others = all / product;
    sum += combined * others;
    wraps += static_cast<float>(combined) * (1.0F / static_cast<float>(product));
  });
  return static_cast<Int128>(sum - static_cast<unsigned>(wraps) * all);
}

/// A complex product is three real ones: of the real parts, of the imaginary parts, and of their
/// sums.
inline constexpr int complex_parts = 3;

/// The real part, or the imaginary one. `residue(i, part)` is that of one of the three products.
template <int Count, bool IsImaginary, class Residue>
STARLING_ANYWHERE Int128 rebuilt_complex(Residue residue) {
  return rebuilt<Count>([&](auto i) {
    constexpr unsigned modulus = moduli[decltype(i)::value];
    return IsImaginary ? 2 * modulus + residue(i, 2) - residue(i, 0) - residue(i, 1)
                       : modulus + residue(i, 0) - residue(i, 1);
  });
}

}  // namespace starling::codelets::emulation
