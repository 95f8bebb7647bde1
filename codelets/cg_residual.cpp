#include "codelets/cg_residual.hpp"

namespace starling::codelets {
namespace {

// Four running sums, so that the loop does not wait for each addition.
template <Scalar T, class Entry>
Sums store_and_sum(View<T> r, const Real<T>* inverse_diagonal, Entry entry) {
  constexpr Index lanes = 4;
  std::array<Sums, lanes> sums{};
  const auto step = [&](Index i, Sums& into) {
    const T value = r.data[i] = entry(i);
    const double square = real_dot(value, value);
    into.first += square;
    into.second += inverse_diagonal != nullptr ? square * inverse_diagonal[i] : square;
  };
  Index i = 0;
  for (; i + lanes <= r.rows; i += lanes) {
    for (Index lane = 0; lane < lanes; ++lane) step(i + lane, sums[lane]);
  }
  for (; i < r.rows; ++i) step(i, sums[0]);
  for (Index lane = 1; lane < lanes; ++lane) sums[0].include(sums[lane], Reduction::sum);
  return sums[0];
}

}  // namespace

template <Scalar T>
Cost CgResidual<T>::cost(View<const T> /*b*/, View<const T> q, View<const Real<T>> inverse_diagonal,
                         View<const CgState> /*state*/, View<T> r, View<PartialSums> /*sums*/) {
  return {(is_complex<T> ? 8 : 4) * real_of(r.rows) + 2 * real_of(inverse_diagonal.rows),
          2 * bytes_of(r) + bytes_of(q) + bytes_of(inverse_diagonal)};
}

template <Scalar T>
void CgResidual<T>::cpu(Cpu& /*cpu*/, View<const T> b, View<const T> q,
                        View<const Real<T>> inverse_diagonal, View<const CgState> state, View<T> r,
                        View<PartialSums> sums) {
  if (b.data != nullptr) {
    const auto scale = static_cast<Real<T>>(state.data->scale);
    sums.data->set(store_and_sum(r, inverse_diagonal.data, [&](Index i) {
      return scale * (q.data != nullptr ? b.data[i] - q.data[i] : b.data[i]);
    }));
  } else if (state.data->stepping) {
    const auto alpha = static_cast<Real<T>>(state.data->alpha);
    sums.data->set(store_and_sum(r, inverse_diagonal.data,
                                 [&](Index i) { return r.data[i] - alpha * q.data[i]; }));
  }
}

#define INSTANTIATE(T) template struct CgResidual<T>;
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling::codelets
