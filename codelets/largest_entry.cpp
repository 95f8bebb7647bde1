#include "codelets/largest_entry.hpp"

#include <algorithm>

namespace starling::codelets {

template <Scalar T>
Cost LargestEntry<T>::cost(View<const T> x, View<PartialSums> /*largest*/) {
  return {0, bytes_of(x)};
}

template <Scalar T>
void LargestEntry<T>::cpu(Cpu& /*cpu*/, View<const T> x, View<PartialSums> largest) {
  Real<T> most = 0;
  for (Index i = 0; i < x.rows; ++i) {
    most = std::max({most, std::abs(std::real(x.data[i])), std::abs(std::imag(x.data[i]))});
  }
  largest.data->set({most});
}

#define INSTANTIATE(T) template struct LargestEntry<T>;
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling::codelets
