#include "codelets/cg_direction.hpp"

namespace starling::codelets {

template <Scalar T>
Cost CgDirection<T>::cost(View<const T> r, View<const Real<T>> inverse_diagonal,
                          View<const CgState> /*state*/, View<T> p, View<T> x) {
  return {(is_complex<T> ? 2 : 1) * real_of(4 * x.rows + inverse_diagonal.rows),
          bytes_of(r) + bytes_of(inverse_diagonal) + bytes_of(p) + 3 * bytes_of(x)};
}

template <Scalar T>
void CgDirection<T>::cpu(Cpu& /*cpu*/, View<const T> r, View<const Real<T>> inverse_diagonal,
                         View<const CgState> state, View<T> p, View<T> x) {
  const auto preconditioned = [&](Index i) {
    return inverse_diagonal.data != nullptr ? inverse_diagonal.data[i] * r.data[i] : r.data[i];
  };
  if (x.data == nullptr) {
    for (Index i = 0; i < r.rows; ++i) p.data[i] = preconditioned(i);
  } else if (state.data->stepping) {
    const auto step = static_cast<Real<T>>(state.data->alpha / state.data->scale);
    const auto beta = static_cast<Real<T>>(state.data->beta);
    for (Index i = 0; i < r.rows; ++i) {
      x.data[i] += step * p.data[i];
      p.data[i] = preconditioned(i) + beta * p.data[i];
    }
  }
}

#define INSTANTIATE(T) template struct CgDirection<T>;
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling::codelets
