#include "codelets/cholesky/factor_diagonal.hpp"

#include "codelets/support/blas.hpp"
#include "codelets/support/plain_complex.hpp"

namespace starling::codelets {

template <Scalar T>
void FactorDiagonal<T>::cpu(Cpu& /*cpu*/, View<T> a, View<CholeskyInfo> info, Triangle stored) {
  bool is_finite = true;
  for (Index j = 0; j < a.columns; ++j) {
    const auto [first, end] =
        stored == Triangle::lower ? std::pair(j + 1, a.rows) : std::pair(Index{0}, j);
    is_finite &= std::isfinite(std::real(a(j, j)));
    for (Index i = first; i < end; ++i) is_finite &= std::isfinite(size_of_entry(plain(a(i, j))));
  }
  const int found = Blas<T>::potrf(stored, a);
  const Index end = found > 0 ? found - 1 : a.rows;
  Index sound = 0;
  while (sound < end && std::real(a(sound, sound)) > 0) ++sound;
  *info.data = {sound < a.rows ? narrow(sound + 1) : 0, is_finite ? 0 : 1};
}

STARLING_INSTANTIATE(struct FactorDiagonal)

}  // namespace starling::codelets
