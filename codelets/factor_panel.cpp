#include "codelets/factor_panel.hpp"

#include <algorithm>
#include <numeric>

#include "codelets/blas.hpp"

namespace starling::codelets {

template <Scalar T>
Cost FactorPanel<T>::cost(View<T> panel, View<Pivot> pivots) {
  const double steps = real_of(pivots.rows);
  const double longer = real_of(std::max(panel.rows, panel.columns));
  return {flops_per_product<T> * steps * steps * (longer - steps / 3) / 2, 2 * bytes_of(panel),
          steps};
}

template <Scalar T>
void FactorPanel<T>::cpu(Cpu& cpu, View<T> panel, View<Pivot> pivots) {
  const int count = narrow(pivots.rows);
  const int rows = narrow(panel.rows);
  int* exchanged = cpu.workspace<int>(pivots.rows + panel.rows);
  int* source = exchanged + count;
  Blas<T>::getrf(panel, exchanged);

  std::iota(source, source + rows, 0);
  for (int i = 0; i < count; ++i) {
    exchanged[i] = std::clamp(exchanged[i] - 1, i, rows - 1);  // A search among NaNs may stray.
    std::swap(source[i], source[exchanged[i]]);
  }
  for (int i = 0; i < count; ++i) {
    pivots.data[i] = {exchanged[i], source[i], source[exchanged[i]], panel(i, i) == T{0} ? 1 : 0};
  }
}

#define INSTANTIATE(T) template struct FactorPanel<T>;
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling::codelets
