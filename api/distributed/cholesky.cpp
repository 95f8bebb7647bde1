// Cholesky's factorization and its solve on block-cyclic matrices.
#include "algorithms/dense/cholesky.hpp"

#include <fmt/format.h>

#include "api/dense/cholesky_state.hpp"
#include "api/distributed/state.hpp"

namespace starling {
namespace api {
namespace {

template <Scalar T>
runtime::TiledMatrix<T> square_blocks(Call& call, const DistributedDenseState<T>& a) {
  const Index block = a.grid().down.block;
  return a.tiles(call, "a", a.grid().down.in_order(block), a.grid().across.in_order(block));
}

/// The block column in use and the next two.
template <Scalar T>
Index room_for_columns(const DistributedDenseState<T>& a) {
  const Index n = a.shape().rows;
  return 3 * n * std::min(a.grid().down.block, n) * Index{sizeof(T)} + (Index{1} << 20);
}

}  // namespace
}  // namespace api

template <Scalar T>
DistributedCholesky<T> cholesky(Triangle stored, const DistributedMatrix<T>& a,
                                const CholeskyOptions& options) {
  constexpr Index widest = 8192;  // So that a block fits in a message.
  const auto& matrix = api::Distributed::state(a);
  std::optional<api::Call> call;
  std::optional<runtime::TiledMatrix<T>> tiles;
  matrix.cluster().together(
      fmt::format("cholesky({}, {})", static_cast<Index>(stored), matrix.name), [&] {
        const CholeskyOptions settings = api::understood("cholesky", options);
        if (settings.tile != 0)
          api::Name{"cholesky", "options.tile"}.refuse("must be 0: the layout decides");
        api::check_enum({"cholesky", "stored"}, stored, Triangle::upper);
        api::check_square({"cholesky", "a"}, matrix.shape());
        const Index block = matrix.grid().down.block;
        if (block != matrix.grid().across.block || std::min(block, matrix.shape().rows) > widest)
          api::Name{"cholesky", "a"}.refuse(
              fmt::format("must have square blocks of at most {} rows", widest));
        call.emplace("cholesky", settings);
        tiles.emplace(api::square_blocks(*call, matrix));
      });
  codelets::CholeskyInfo outcome;
  Report report;
  std::vector<runtime::Tile<codelets::CholeskyInfo>> records;
  if (!matrix.shape().empty()) {
    report =
        matrix.cluster().run(*call, api::distributed_policy<T>(*call),
                             api::room_for_columns(matrix), [&](runtime::Graph& graph) {
                               records = algorithms::cholesky_on_ranks<T>(graph, {*tiles, stored});
                               outcome = algorithms::outcome_of(graph, tiles->row_cuts(), records);
                             });
  }
  return api::Distributed::factor(a, stored, outcome.status(), Index{outcome.info}, report);
}

template <Scalar T>
Report DistributedCholesky<T>::solve(const DistributedMatrix<T>& b, const Options& options) const {
  const auto& factor = api::Distributed::state(a_);
  const auto& matrix = api::Distributed::state(b);
  std::optional<api::Call> call;
  std::optional<runtime::TiledMatrix<T>> l;
  std::optional<runtime::TiledMatrix<T>> x;
  factor.cluster().together(fmt::format("solve({}, {})", factor.name, matrix.name), [&] {
    const api::Name name{"solve", "b"};
    api::check_definite("solve", status_, info_);
    api::check_shape(name, matrix.shape(), {factor.shape().rows, matrix.shape().columns});
    if (matrix.name == factor.name) name.refuse("is the factored matrix");
    api::check_apart(name, matrix.local, "the factor", factor.local);
    const Index block = factor.grid().down.block;
    if (matrix.grid().down.block != block)
      name.refuse(fmt::format("must have blocks of {} rows, as the factor has", block));
    call.emplace("solve", api::understood("solve", options));
    l.emplace(api::square_blocks(*call, factor));
    x.emplace(matrix.tiles(*call, "b", matrix.grid().down.in_order(block),
                           matrix.grid().across.joined(1024)));
  });
  if (matrix.shape().empty()) return {};
  return factor.cluster().run(*call, api::distributed_policy<T>(*call),
                              api::room_for_columns(factor), [&](runtime::Graph& graph) {
                                algorithms::cholesky_solve<T>(graph, {*l, stored_}, *x);
                              });
}

#define INSTANTIATE(T)                                                               \
  template class DistributedCholesky<T>;                                             \
  template DistributedCholesky<T> cholesky<T>(Triangle, const DistributedMatrix<T>&, \
                                              const CholeskyOptions&);
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling
