#include "api/sparse/csr.hpp"
#include "api/sparse/prepared_state.hpp"
#include "planning/krylov_problem.hpp"

namespace starling {
namespace api {
namespace {

constexpr std::string_view preparing = "PreparedMatrix";

template <Scalar T, class Source>
void prepare(PreparedState<T>& state, Call& call, const Source& source, Index tile) {
  state.engine = call.engine();
  state.facts = facts_of(source);
  state.plan = plan_prepared<T>(call.planner(), state.facts, tile);

  runtime::Graph graph = call.graph(state.plan.policy);
  state.blocks.emplace(graph, source, state.plan.layout, state.shape.rows == state.shape.columns);
  state.blocks->shift_into_range(graph, state.blocks->survey);
  call.finish(graph);
}

}  // namespace

template <Scalar T>
void PreparedState<T>::check_apart(Name output, View<T> written) const {
  for (const Borrowed& array : arrays) {
    if (overlap(runtime::as_bytes(written), array.bytes)) {
      output.refuse("overlaps " + std::string(array.argument));
    }
  }
}

template <Scalar T>
runtime::Policy PreparedState<T>::policy_for(Call& call, Residence operands) const {
  const bool on_gpu = plan.policy.placement == Placement::gpu;
  if (call.engine() != engine && (!plan.policy.direct || on_gpu)) {
    throw Error("a PreparedMatrix that was made before a fork cannot be used in the child");
  }
  call.note(facts.memory);
  const Planner planner = call.planner();
  const bool direct = on_gpu ? operands.all_on_device && planner.gpus() > 0
                             : !operands.any_on_device && planner.cores() > 0;
  return direct ? plan.policy : runtime::Policy{};
}

}  // namespace api

template <Scalar T>
PreparedMatrix<T>::PreparedMatrix(const CsrView<T>& a, const Options& options) {
  const Options settings = api::understood(api::preparing, options);
  api::check_csr(api::preparing, a);
  const auto state = std::make_shared<api::PreparedState<T>>();
  state->shape = api::shape_of(a);
  state_ = state;
  if (a.rows == 0) return;

  api::Call call(api::preparing, settings);
  const auto source = api::locate_csr<T>(call, a, {api::preparing}, {});
  const auto column = [](auto array, Index length) {
    return runtime::as_bytes(view(array.data, length, 1));
  };
  state->arrays = {
      {"a.row_start",
       std::visit([&](auto starts) { return column(starts, a.rows + 1); }, a.row_start)},
      {"a.column_index", column(a.column_index, source.entries)},
      {"a.values", column(a.values, source.entries)}};
  state->sparse = source;
  state->multigrid.keep_prolongators();
  api::prepare(*state, call, source, settings.tile);
}

template <Scalar T>
PreparedMatrix<T>::PreparedMatrix(View<const T> a, const Options& options) {
  const Options settings = api::understood(api::preparing, options);
  api::check_dense_system(api::preparing, a);
  const auto state = std::make_shared<api::PreparedState<T>>();
  state->shape = api::shape_of(a);
  state->facts.is_dense = true;
  state_ = state;
  if (a.rows == 0) return;

  api::Call call(api::preparing, settings);
  state->arrays = {{"a", runtime::as_bytes(a)}};
  state->dense = {a, call.locate("a", a)};
  api::prepare(*state, call, *state->dense, settings.tile);
}

template <Scalar T>
void PreparedMatrix<T>::update(const CsrView<T>& a, const Options& options) {
  const api::Name name{"update", "a"};
  const api::PreparedState<T>& old = api::Internals::state({name.call, "the matrix"}, *this);
  if (old.facts.is_dense) name.refuse("is sparse, and the prepared matrix is dense");
  api::check_shape(name, api::shape_of(a), old.shape);
  const PreparedMatrix next(a, options);
  if (next.state_->facts.entries != old.facts.entries) {
    name.refuse("has " + std::to_string(next.state_->facts.entries) +
                " entries, and the prepared matrix has " + std::to_string(old.facts.entries));
  }
  next.state_->multigrid.inherit(old.multigrid);
  state_ = next.state_;
}

template <Scalar T>
Index PreparedMatrix<T>::rows() const noexcept {
  return state_ ? state_->shape.rows : 0;
}

template <Scalar T>
Index PreparedMatrix<T>::columns() const noexcept {
  return state_ ? state_->shape.columns : 0;
}

STARLING_INSTANTIATE(struct api::PreparedState)
STARLING_INSTANTIATE(class PreparedMatrix)

}  // namespace starling
