// Factors that were made elsewhere.
#include <fmt/format.h>

#include <algorithm>

#include "api/dense/diagonal.hpp"
#include "api/dense/lu_state.hpp"

namespace starling {

template <Scalar T>
LuFactors<T> lu_factors(View<const T> a, VectorView<const std::int32_t> pivots) {
  const api::Name name{"lu_factors", "pivots"};
  api::check({"lu_factors", "a"}, a);
  const View<const std::int32_t> given = api::column_of(name, pivots, std::min(a.rows, a.columns));
  auto state = std::make_shared<api::LuState<T>>(a, Pivoting::partial);
  if (state->a.shape.empty()) return api::Internals::factors(state);
  if (api::Call("lu_factors", Options{}).locate("pivots", given).kind == MemoryKind::device) {
    name.refuse("must lie in host memory");
  }
  for (Index i = 0; i < given.rows; ++i) {
    if (given(i, 0) < 1 || given(i, 0) > a.rows) {
      name.refuse(
          fmt::format("has {} at index {}, and rows count from 1 to {}", given(i, 0), i, a.rows));
    }
  }
  // Wide enough for a solve's steps to run at the speed of GEMM.
  constexpr Index width = 256;
  state->width = api::TiledMatrix<T>::widest_tile(a.ld, {.columns = width});
  std::call_once(state->once, [&] {
    state->pivots.assign(given.data, given.data + given.rows);
    Index i = 0;
    for (const T entry : api::diagonal_of("lu_factors", a)) {
      state->note(i++, api::Pivot::flaws_of(codelets::plain(entry)));
    }
  });
  return api::Internals::factors(state);
}

#define INSTANTIATE(T) \
  template LuFactors<T> lu_factors<T>(View<const T>, VectorView<const std::int32_t>);
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling
