// A tile of the identity matrix.
#pragma once

#include "codelets/support/codelet.hpp"

namespace starling::codelets {

/// The ones are at (j + `offset`, j).
template <Scalar T>
struct SetIdentity {
  static constexpr Kernel kernel{"set_identity", precision_of<T>};

  static Cost cost(View<T> a, Index /*offset*/) { return {0, bytes_of(a)}; }
  static void cpu(Cpu& cpu, View<T> a, Index offset);
  static void cuda(Cuda& cuda, View<T> a, Index offset);
};

}  // namespace starling::codelets
