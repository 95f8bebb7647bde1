// A matrix product on the GPU's 8-bit tensor cores, where a certificate shows that every entry is
// within √k·u·(|A||B|)ᵢⱼ of the exact one before it is rounded. Elsewhere cuBLAS computes it.
#pragma once

#include <optional>
#include <vector>

#include "codelets/support/codelet.hpp"

namespace starling::codelets {

/// C = α·op(A)·op(B) + β·C, for B and C in blocks of columns that need not be neighbours.
template <Scalar T>
struct BlockProduct {
  Operation op_a;
  Operation op_b;
  T alpha;
  View<const T> a;
  std::vector<View<const T>> b;
  T beta;
  std::vector<View<T>> c;
  /// If op(B) is op(A)ᴴ, and α and β are real: the one triangle of C to compute.
  std::optional<Triangle> triangle;
};

template <Scalar T>
void emulate(Cuda& cuda, const BlockProduct<T>& product);

/// The kernel of a codelet's variant that calls `emulate`. The cores run the plain body.
template <Scalar T>
constexpr Kernel emulated_kernel(std::string_view name, Kernel native) {
  // Of 8 bits, for each real product that the cost counts.
  const double products = sizeof(Real<T>) == sizeof(float) ? 8 : 15;
  native.name = name;
  native.prior.cuda.efficiency = 0.65;
  native.prior.cuda.int8_products = is_complex<T> ? 0.75 * products : products;
  return native;
}

/// No card gains from emulating a product with a shorter side.
constexpr bool may_gain_from_emulation(Index m, Index n, Index k) {
  return m >= 256 && n >= 256 && k >= 256;
}

template <class Native, class Emulated, class... Arguments>
Variants variants_by_arithmetic(Arithmetic arithmetic, bool may_gain,
                                const Arguments&... arguments) {
  if (arithmetic == Arithmetic::emulated) return variants_of(make_task<Emulated>(arguments...));
  Variants variants = variants_of(make_task<Native>(arguments...));
  if (arithmetic == Arithmetic::automatic && may_gain)
    variants.push_back(make_task<Emulated>(arguments...));
  return variants;
}

}  // namespace starling::codelets
