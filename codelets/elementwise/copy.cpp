#include "codelets/elementwise/copy.hpp"

#include <algorithm>

namespace starling::codelets {

template <Scalar T>
void Copy<T>::cpu(Cpu& /*cpu*/, View<const T> a, View<T> b) {
  for (Index j = 0; j < a.columns; ++j) std::copy_n(&a(0, j), a.rows, &b(0, j));
}

STARLING_INSTANTIATE(struct Copy)

}  // namespace starling::codelets
