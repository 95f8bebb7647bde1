#include "codelets/elementwise/identity.hpp"

#include <algorithm>

namespace starling::codelets {

template <Scalar T>
void SetIdentity<T>::cpu(Cpu& /*cpu*/, View<T> a, Index offset) {
  for (Index j = 0; j < a.columns; ++j) {
    std::fill_n(&a(0, j), a.rows, T{0});
    if (j + offset >= 0 && j + offset < a.rows) a(j + offset, j) = 1;
  }
}

STARLING_INSTANTIATE(struct SetIdentity)

}  // namespace starling::codelets
