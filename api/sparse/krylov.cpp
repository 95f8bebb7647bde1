#include "api/solve/weak_coupling.hpp"
#include "api/sparse/csr.hpp"
#include "api/sparse/krylov_options.hpp"
#include "api/sparse/linear_operator.hpp"
#include "api/sparse/prepared_state.hpp"
#include "planning/krylov_problem.hpp"

namespace starling {
namespace api {
namespace {

/// One call of a solver, from its checks to its result.
template <Scalar T>
class KrylovCall {
 public:
  KrylovCall(const KrylovMethod& method, algorithms::KrylovSolver<T> solver, Shape a,
             View<const T> b, View<T> x, const KrylovOptions& options)
      : method_(method), solver_(solver), options_(understood(method.name, options)), b_(b), x_(x) {
    check_square(name("a"), a);
    routines_ = resolve_krylov_options<T>(method, options_, a.rows, a.rows);
    check(name("b"), b);
    check(name("x"), x);
    check_shape(name("b"), shape_of(b), {a.rows, b.columns});
    check_shape(name("x"), shape_of(x), shape_of(b));
    check_apart(name("x"), x_, "b", b_);
  }

  KrylovResult solve(const CsrView<T>& a) {
    return solve_by([&](Call& call) { return locate_csr(call, a, name("x"), x_, true); });
  }

  KrylovResult solve(View<const T> a) {
    check_apart(name("x"), x_, "a", a);
    return solve_by([&](Call& call) { return algorithms::DenseSource<T>{a, call.locate("a", a)}; });
  }

  KrylovResult solve(const LinearOperator<T>& a) {
    if (method_.needs_adjoint)
      name("a").refuse("gives no adjoint, which this method needs; use bicgstab or gmres");
    if (options_.preconditioner == Preconditioner::amg)
      name("options.preconditioner").refuse("is amg, which needs a sparse matrix");
    product_ = routines_of(a);
    if (!a.on_host || !a.on_gpu) stay_with_product(!a.on_host);
    SparseData<T> sizes;
    return solve_by([&](Call& call) {
      sizes = row_sizes_of(call, a);
      return locate_csr(call, sizes.view(), name("x"), x_);
    });
  }

  KrylovResult solve(const PreparedState<T>& a) {
    a.check_apart(name("x"), x_);
    if (shape_of(x_).empty()) return solve_nothing();
    Call call(method_.name, options_);
    const SparseProblem problem = krylov_problem<T>(method_, a.facts, options_);
    runtime::Policy policy = a.policy_for(call, locate_vectors(call, {}));
    // Only tasks can cope with a GPU that has no room for a basis, or for multigrid's vectors.
    if ((method_.keeps_basis || problem.sets_up_multigrid) && policy.direct &&
        policy.placement == Placement::gpu &&
        !call.planner().has_gpu_scratch(problem.scratch_bytes))
      policy.direct = false;
    check_entries(method_, *a.blocks, options_);
    runtime::Graph graph = call.graph(policy);
    set_up_multigrid(call, graph, a.multigrid, a.sparse ? &*a.sparse : nullptr, *a.blocks);
    // The plan was for another iteration, whose time is in proportion to its traffic.
    const double share =
        problem.pass.bytes / krylov_problem<T>(algorithms::bicgstab_method, a.facts, {}).pass.bytes;
    a.sparse ? read_entries_from(*a.sparse) : read_entries_from(*a.dense);
    KrylovResult result =
        iterate(graph, *a.blocks, a.condition, a.plan.fused, share * a.plan.seconds_per_pass);
    result.report = call.finish(graph);
    return result;
  }

 private:
  template <class Locate>
  KrylovResult solve_by(Locate locate_matrix) {
    if (shape_of(x_).empty()) return solve_nothing();
    Call call(method_.name, options_);
    const auto source = locate_matrix(call);
    SparseProblem problem = krylov_problem<T>(method_, facts_of(source), options_);
    problem.residence = locate_vectors(call, problem.residence);
    problem.passes *= real_of(x_.columns);
    SparsePlan plan = plan_sparse(call.planner(), problem);

    runtime::Graph graph = call.graph(plan.policy);
    algorithms::RowBlocks<T> blocks(graph, source, plan.layout, true);
    if (!product_.any()) blocks.shift_into_range(graph, blocks.survey);
    check_entries(method_, blocks, options_);
    Multigrid<T> multigrid;
    if constexpr (requires { source.entries; }) {
      set_up_multigrid(call, graph, multigrid, &source, blocks);
    } else {
      set_up_multigrid(call, graph, multigrid, nullptr, blocks);
    }
    if (!product_.any()) read_entries_from(source);
    algorithms::KnownCondition condition;
    KrylovResult result = iterate(graph, blocks, condition, plan.fused, plan.seconds_per_pass);
    const Route taken = plan.route;
    // The tasks have taught the models what each side can do. Measured against the old estimate,
    // the route would be blamed for that a second time, and might never be tried again.
    if (plan.route == Route::shared) {
      const Experiment again(Route::shared, false);
      plan = plan_sparse(call.planner(), problem);
    }
    plan.estimate.seconds += (real_of(result.iterations + result.confirming_iterations) +
                              extra_krylov_passes - problem.passes) *
                             plan.seconds_per_pass;
    const bool is_typical = options_.tile == 0 && plan.route == taken && !routines_.any() &&
                            !product_.any() && x_.columns == 1 && !hierarchy_ &&
                            !problem.matrix.is_dense;
    result.report = call.finish(graph, is_typical ? plan.estimate : perfmodels::Estimate{});
    return result;
  }

  /// For an operator with one routine, whose vectors would otherwise cross the bus in each product.
  void stay_with_product(bool is_on_gpu) {
    const auto engine = current_engine();
    if (is_on_gpu && (options_.placement == Placement::cpu || engine->gpu_count() == 0))
      name("a.on_gpu").refuse("needs a GPU, and this call has none; give a.on_host too");
    if (options_.placement == Placement::automatic && (is_on_gpu || engine->info().cpu_workers > 0))
      options_.placement = is_on_gpu ? Placement::gpu : Placement::cpu;
  }

  template <class Source>
  void read_entries_from(const Source& a) {
    may_be_singular_ = [this, &a] {
      if constexpr (requires { a.entries; }) {
        return may_be_singular(HostMatrix<T>(a));
      } else {
        return may_be_singular(HostMatrix<T>(a, options_.stream));
      }
    };
  }

  /// `a` is null for a dense matrix.
  void set_up_multigrid(Call& call, runtime::Graph& graph, Multigrid<T>& multigrid,
                        const CsrSource<T>* a, const algorithms::RowBlocks<T>& blocks) {
    if (options_.preconditioner != Preconditioner::amg) return;
    if (a == nullptr) name("options.preconditioner").refuse("is amg, which needs a sparse matrix");
    hierarchy_ = multigrid.hierarchy(
        call, graph, *a, blocks,
        value_of<View<const T>>(name("options.near_null_space"), options_.near_null_space));
    graph.reach(hierarchy_->location);
  }

  KrylovResult iterate(runtime::Graph& graph, const algorithms::RowBlocks<T>& a,
                       algorithms::KnownCondition& condition, bool fused, double seconds_per_pass) {
    // Long enough to hide a task's overhead, and short enough to let other calls have their turn.
    constexpr double task_seconds = 0.05;
    const auto in_a_task =
        static_cast<Index>(std::clamp(task_seconds / seconds_per_pass, 8.0, 1e6));
    // A solver passes over a cancellation that comes with its last iteration.
    KrylovOptions options = options_;
    if (options_.progress != nullptr && x_.columns > 1) {
      options.context = this;
      options.progress = [](Index iterations, double residual, void* context) {
        KrylovCall& self = *static_cast<KrylovCall*>(context);
        self.is_cancelled_ |= !self.options_.progress(iterations, residual, self.options_.context);
        return !self.is_cancelled_;
      };
    }
    KrylovResult all;
    for (Index j = 0; j < x_.columns; ++j) {
      if (is_cancelled_) {
        all.status = Status::cancelled;
        break;
      }
      const auto column = [&](auto whole) { return view(&whole(0, j), whole.rows, 1); };
      const runtime::TiledMatrix<T> b(column(b_), b_at_, a.layout.tiles());
      const runtime::TiledMatrix<T> x(column(x_), x_at_, a.layout.tiles());
      const KrylovResult one = solver_(graph, {a,
                                               b.tiles(),
                                               x.tiles(),
                                               method_.name,
                                               condition,
                                               options,
                                               routines_,
                                               fused ? in_a_task : 0,
                                               hierarchy_.get(),
                                               {},
                                               product_,
                                               may_be_singular_});
      if (all.status == Status::success || one.status == Status::cancelled) all.status = one.status;
      all.iterations = std::max(all.iterations, one.iterations);
      all.confirming_iterations = std::max(all.confirming_iterations, one.confirming_iterations);
      all.looks_singular |= one.looks_singular;
      if (std::isnan(one.relative_residual) || one.relative_residual > all.relative_residual)
        all.relative_residual = one.relative_residual;
    }
    all.looks_singular &= all.status == Status::success;
    return all;
  }

  [[nodiscard]] KrylovResult solve_nothing() const {
    if (options_.history != nullptr) *options_.history = {0};
    return {};
  }

  Residence locate_vectors(Call& call, Residence matrix) {
    b_at_ = call.locate("b", b_);
    x_at_ = call.locate("x", x_);
    return matrix.with(b_at_.kind).with(x_at_.kind);
  }

  [[nodiscard]] Name name(std::string_view argument) const { return {method_.name, argument}; }

  const KrylovMethod& method_;
  algorithms::KrylovSolver<T> solver_;
  KrylovOptions options_;
  codelets::CallersRoutines<T> routines_;
  codelets::CallersRoutines<T> product_;
  std::function<bool()> may_be_singular_;
  std::shared_ptr<const algorithms::Hierarchy<T>> hierarchy_;
  View<const T> b_;
  View<T> x_;
  runtime::Location b_at_;
  runtime::Location x_at_;
  bool is_cancelled_ = false;
};

template <Scalar T>
const CsrView<T>& checked(const KrylovMethod& method, const CsrView<T>& a) {
  check_csr(method.name, a);
  return a;
}

template <Scalar T>
const View<const T>& checked(const KrylovMethod& method, const View<const T>& a) {
  check_dense_system(method.name, a);
  return a;
}

template <Scalar T>
const PreparedState<T>& checked(const KrylovMethod& method, const PreparedMatrix<T>& a) {
  return Internals::state({method.name, "a"}, a);
}

template <Scalar T>
const LinearOperator<T>& checked(const KrylovMethod& method, const LinearOperator<T>& a) {
  if (a.order < 0 || a.order > runtime::TileShape::largest) {
    Name{method.name, "a.order"}.refuse(
        fmt::format("is {}, and must be from 0 to {}", a.order, runtime::TileShape::largest));
  }
  if (!a.on_host && !a.on_gpu) Name{method.name, "a"}.refuse("has no routine");
  return a;
}

template <class A>
Shape shape_of_system(const A& a) {
  if constexpr (requires { a.order; }) {
    return {a.order, a.order};
  } else {
    return shape_of(a);
  }
}

template <Scalar T, class A>
KrylovResult solve_by_krylov(const KrylovMethod& method, algorithms::KrylovSolver<T> solver,
                             const A& a, View<const T> b, View<T> x, const KrylovOptions& options) {
  const auto& matrix = checked(method, a);
  return KrylovCall<T>(method, solver, shape_of_system(a), b, x, options).solve(matrix);
}

template <Scalar T, class A>
KrylovResult solve_by_krylov(const KrylovMethod& method, algorithms::KrylovSolver<T> solver,
                             const A& a, VectorView<const T> b, VectorView<T> x,
                             const KrylovOptions& options) {
  checked(method, a);
  const Shape shape = shape_of_system(a);
  check_square({method.name, "a"}, shape);
  const View<const T> b_column = column_of({method.name, "b"}, b, shape.rows);
  return solve_by_krylov<T>(method, solver, a, b_column,
                            column_of({method.name, "x"}, x, shape.rows), options);
}

}  // namespace

template <class T>
using ConstView = View<const T>;

}  // namespace api

#define FOR_MATRIX(solver, Matrix, Vectors)                                                     \
  template <Scalar T>                                                                           \
  KrylovResult solver(const Matrix<T>& a, std::type_identity_t<Vectors<const T>> b,             \
                      std::type_identity_t<Vectors<T>> x, const KrylovOptions& options) {       \
    return api::solve_by_krylov<T>(algorithms::solver##_method, algorithms::solver<T>, a, b, x, \
                                   options);                                                    \
  }                                                                                             \
  STARLING_INSTANTIATE_KRYLOV(solver, Matrix, Vectors)
#define FOR_VECTORS(solver, Vectors)          \
  FOR_MATRIX(solver, CsrView, Vectors)        \
  FOR_MATRIX(solver, api::ConstView, Vectors) \
  FOR_MATRIX(solver, PreparedMatrix, Vectors) FOR_MATRIX(solver, LinearOperator, Vectors)
#define DEFINE(solver) FOR_VECTORS(solver, VectorView) FOR_VECTORS(solver, View)
STARLING_FOR_EACH_KRYLOV_METHOD(DEFINE)
#undef DEFINE
#undef FOR_VECTORS
#undef FOR_MATRIX

}  // namespace starling
