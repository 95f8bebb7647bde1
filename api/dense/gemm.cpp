#include <starling/gemm.hpp>

#include <fmt/format.h>

#include <bit>
#include <cmath>

#include "algorithms/dense/elementwise.hpp"
#include "api/dense/matrix_argument.hpp"
#include "codelets/blas/gemm.hpp"
#include "planning/gemm_plan.hpp"
#include "runtime/tasks/team.hpp"

namespace starling {
namespace api {
namespace {

using algorithms::Box;
using algorithms::Result;
using runtime::Range;
using runtime::TiledMatrix;
using runtime::TileShape;

constexpr Name gpus_option{"gemm", "options.gpus"};
constexpr Name share_option{"gemm", "options.cpu_share"};

/// What can be told without the runtime. `precision` is BLAS's letter for the call's scalars.
GemmOptions checked_gemm_options(const GemmOptions& given, char precision) {
  GemmOptions options = understood("gemm", given);
  // Whether a product is emulated depends on the models, and on the memory that is free.
  if (options.reproducible) options.arithmetic = Arithmetic::native;
  if (!(options.cpu_share <= 1)) {
    share_option.refuse(fmt::format("is {}, and must be at most 1", options.cpu_share));
  }
  if (options.cpu_share > 0 && options.placement == Placement::gpu) {
    share_option.refuse("asks for the CPU, which options.placement rules out");
  }
  if (options.gpus != 0 && options.placement == Placement::cpu) {
    gpus_option.refuse("asks for a GPU, which options.placement rules out");
  }
  if (options.cpu_gemm.precision != 0 && options.cpu_gemm.precision != precision) {
    Name{"gemm", "options.cpu_gemm"}.refuse(
        fmt::format("has the signature of {}gemm, and the matrices need {}gemm",
                    static_cast<char>(options.cpu_gemm.precision), precision));
  }
  return options;
}

void check_workers_for(const GemmOptions& options, const runtime::Engine& engine) {
  if (const std::uint64_t missing = options.gpus & ~engine.gpus_in_use(); missing != 0) {
    const int device = std::countr_zero(missing);
    const std::vector<GpuInfo>& seen = engine.info().gpus;
    gpus_option.refuse(fmt::format("names GPU {}, which is not in use: {}", device,
                                   seen.empty()                ? engine.info().no_gpu_why
                                   : device < std::ssize(seen) ? seen[device].unused_why
                                                               : "CUDA does not see it"));
  }
  if (options.cpu_share > 0 && !engine.allows(Processor::cpu, Placement::cpu)) {
    share_option.refuse("asks for the CPU, and the runtime has no CPU worker");
  }
}

/// A rectangle of C, and the workers that compute it.
struct Portion {
  Range rows;
  Range columns;
  Placement placement;
  bool uses_routine;
};

/// One call whose arguments have been checked, and that has a product to compute.
template <Scalar T>
class Product {
 public:
  Product(T alpha, const MatrixArgument<T>& a, const MatrixArgument<T>& b, T beta,
          const MatrixArgument<T>& c, const GemmOptions& options)
      : alpha_(alpha), beta_(beta), a_(a), b_(b), c_(c), options_(options), call_("gemm", options) {
    check_workers_for(options, *call_.engine());
    for (MatrixArgument<T>* argument : arguments()) argument->locate(call_);
  }

  Report run() {
    const auto fits_blas = [](const MatrixArgument<T>* argument) {
      return argument->is_view() && argument->view().ld <= TileShape::largest;
    };
    if (is_automatic() && std::ranges::all_of(arguments(), fits_blas)) {
      using Gemm = codelets::Gemm<T>;
      const runtime::CodeletTask<Gemm, View<const T>, View<const T>, View<T>,
                                 typename Gemm::Scalars>
          body(a_.view(), b_.view(), c_.writable_view(),
               {a_.operation(), b_.operation(), alpha_, beta_});
      if (call_.is_too_short_to_plan(body)) return call_.run_unplanned(body);
    }
    return run_by_plan();
  }

 private:
  Report run_by_plan() {
    const std::vector<Portion> all = portions();
    std::vector<GemmPlan> plans;
    plans.reserve(all.size());
    for (const Portion& portion : all) plans.push_back(plan_for(portion, all.size() == 1));
    if (plans.back().route == Route::pinning) {
      for (MatrixArgument<T>* argument : arguments()) argument->pin(call_);
    }
    runtime::Graph graph = call_.graph(plans.front().policy);
    // The first calls of a loop find the team asleep, and must not keep the later ones from it.
    const bool is_typical = views() == 3 && is_automatic() &&
                            (!plans[0].schedule.team_block || graph.team()->is_awake());
    if (!c_.is_view()) {
      c_.state()->written_by(graph);
      if (beta_ == T{0}) c_.state()->forget_failures(graph);
    }
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (i > 0) graph.go_on_with(plans[i].policy);
      graph.pipeline([&] { submit(graph, all[i], plans[i]); });
    }
    note_places(plans.back());
    if (only_submits()) {
      c_.state()->keep_scratch(graph.kept());
      return Call::submitted(graph);
    }
    return call_.finish(graph, is_typical ? plans[0].estimate : perfmodels::Estimate{});
  }

  /// A fixed share for the CPU is a strip along the longer side of C. It is submitted first, since
  /// the GPU's tasks are let out a few at a time.
  [[nodiscard]] std::vector<Portion> portions() const {
    const Shape shape = c_.shape();
    const bool has_routine = options_.cpu_gemm.routine != nullptr;
    const Portion whole{{0, shape.rows}, {0, shape.columns}, options_.placement, has_routine};
    if (options_.cpu_share < 0) return {whole};

    const bool has_gpu = call_.engine()->allows(Processor::cuda, options_.placement);
    Portion share{whole.rows, whole.columns, Placement::cpu, has_routine};
    Portion rest{whole.rows, whole.columns, has_gpu ? Placement::gpu : Placement::cpu, false};
    const auto side = shape.columns >= shape.rows ? &Portion::columns : &Portion::rows;
    const Index extent = (whole.*side).size;
    const Index strip = std::llround(options_.cpu_share * real_of(extent));
    if (strip == 0) return {rest};
    if (strip == extent) return {share};
    share.*side = {extent - strip, strip};
    rest.*side = {0, extent - strip};
    return {share, rest};
  }

  [[nodiscard]] GemmPlan plan_for(const Portion& portion, bool is_alone) const {
    std::uint64_t gpus = options_.gpus != 0 ? options_.gpus : call_.engine()->gpus_in_use();
    if (options_.reproducible) gpus &= -gpus;  // Cards of two kinds may round differently.
    const bool is_serial = portion.uses_routine && !options_.cpu_gemm_is_thread_safe;
    const Planner planner =
        call_.planner(portion.placement, {gpus, is_serial, options_.reproducible});
    // Tiles of a Matrix lie on the GPU, but unlike a view's they take from its capacity.
    const bool all_fit = views() < 3 && a_.size() + b_.size() + c_.size() <= planner.gpu_capacity();
    const auto memory = [&](const MatrixArgument<T>& argument) {
      return argument.is_view() || all_fit ? argument.memory() : MemoryKind::pageable;
    };
    GemmProblem problem{.size = {portion.rows.size, portion.columns.size, a_.shape().columns},
                        .a = memory(a_),
                        .b = memory(b_),
                        .c = memory(c_),
                        .reads_c = beta_ != T{0},
                        .tile = given_tile(),
                        .all_views = views() == 3,
                        .may_run_directly = is_alone && views() == 3 && options_.tile == 0,
                        .reproducible = options_.reproducible,
                        .may_use_team = !portion.uses_routine};
    if (views() == 3)
      problem.bytes_to_pin = a_.bytes_to_pin() + b_.bytes_to_pin() + c_.bytes_to_pin();

    GemmPlan plan = plan_gemm<T>(planner, problem);
    plan.policy.gpus = gpus;
    if (portion.placement != Placement::automatic) plan.policy.placement = portion.placement;
    // The window steers the traffic, and would only hold up a call that has none.
    if (only_submits() && all_fit) plan.policy.window = runtime::Policy{}.window;
    // The cores may take short tasks, unless the tiles that those write are to stay on the GPU.
    if (views() == 3 && !plan.schedule.sums_apart) plan.schedule.placement = Placement::automatic;
    plan.schedule.result = c_.is_view() ? Result::goes_home : Result::stays;
    if (portion.uses_routine) {
      plan.schedule.routine = {options_.cpu_gemm, options_.cpu_gemm_is_thread_safe};
    }
    return plan;
  }

  /// The caller's tile, or else the one that the cuts of a `Matrix` suggest. 0 leaves it open.
  [[nodiscard]] Box given_tile() const {
    if (options_.tile > 0 || views() == 3 || options_.reproducible)
      return {options_.tile, options_.tile, options_.tile};
    const auto tile_of = [&](const MatrixArgument<T>& argument) {
      return argument.is_view() ? matrix_tiles<T>(call_, argument.shape(), 0)
                                : argument.matrix_tile();
    };
    const TileShape a = tile_of(a_);
    const TileShape b = tile_of(b_);
    const TileShape c = tile_of(c_);
    return {std::min(a.rows, c.rows), std::min(b.columns, c.columns), std::min(a.columns, b.rows)};
  }

  /// A handle takes tens of kilobytes, so views with very many tiles are taken a part at a time.
  void submit(runtime::Graph& graph, const Portion& portion, const GemmPlan& plan) const {
    const Index depth = a_.shape().columns;
    const Box size{portion.rows.size, portion.columns.size, depth};
    const Box step = only_submits() ? size : part_size(size, plan.tile);
    for (Index j = 0; j < size.j; j += step.j) {
      for (Index i = 0; i < size.i; i += step.i) {
        for (Index k = 0; k < size.k; k += step.k) {
          if (i + j + k > 0) graph.drop_kept();
          submit_part(graph, {portion.rows.first + i, std::min(step.i, size.i - i)},
                      {portion.columns.first + j, std::min(step.j, size.j - j)},
                      {k, std::min(step.k, size.k - k)}, plan);
        }
      }
    }
  }

  void submit_part(runtime::Graph& graph, Range rows, Range columns, Range depth,
                   const GemmPlan& plan) const {
    const Box tile = plan.tile;
    const Index leading = depth.first == 0 ? plan.leading_depth : 0;
    const runtime::Hints hints{.placement = plan.schedule.placement};
    // How a Matrix is cut depends on the models, and how it is cut decides the order of the sums.
    const auto is_copied = [&](const MatrixArgument<T>& argument) {
      return options_.reproducible && !argument.is_view();
    };
    const auto tiles = [&](const MatrixArgument<T>& argument, Range down, Range across,
                           TileShape shape, bool is_read = true) {
      TiledMatrix<T> own = argument.cut(down, across, shape);
      if (argument.is_view()) return graph.keep(own);
      if (!is_copied(argument)) {
        return options_.tile > 0
                   ? own.part({0, own.rows()}, {0, own.columns()}, argument.as_stored(shape))
                   : own;
      }
      const auto& copy =
          graph.keep(TiledMatrix<T>::zeros(own.rows(), own.columns(), argument.as_stored(shape)));
      if (is_read) algorithms::copy(graph, hints, own, copy, Result::stays);
      return copy;
    };
    const TiledMatrix<T> a = tiles(a_, rows, depth, {tile.i, tile.k, 0, leading});
    const TiledMatrix<T> b = tiles(b_, depth, columns, {tile.k, tile.j, leading});
    const TiledMatrix<T> c =
        tiles(c_, rows, columns, {tile.i, tile.j}, beta_ != T{0} || depth.first > 0);
    algorithms::gemm<T>(graph, alpha_, {a, a_.operation()}, {b, b_.operation()},
                        depth.first == 0 ? beta_ : T{1}, c, plan.schedule);
    if (is_copied(c_)) algorithms::copy(graph, hints, c, c_.cut(rows, columns, {}), Result::stays);
  }

  void note_places(const GemmPlan& plan) {
    const bool on_gpu = plan.schedule.placement == Placement::gpu;
    for (MatrixArgument<T>* argument : arguments()) {
      if (!argument->is_view() && (on_gpu || argument == &c_))
        argument->state()->set_on_gpu(on_gpu);
    }
  }

  /// Only such a call's time says anything about its route.
  [[nodiscard]] bool is_automatic() const {
    return options_.tile == 0 && options_.gpus == 0 && options_.cpu_share < 0 &&
           options_.cpu_gemm.routine == nullptr && !options_.reproducible;
  }
  /// Copies for a reproducible call are too large to queue.
  [[nodiscard]] bool only_submits() const { return views() == 0 && !options_.reproducible; }
  [[nodiscard]] int views() const { return a_.is_view() + b_.is_view() + c_.is_view(); }
  std::array<MatrixArgument<T>*, 3> arguments() { return {&a_, &b_, &c_}; }

  T alpha_;
  T beta_;
  MatrixArgument<T> a_;
  MatrixArgument<T> b_;
  MatrixArgument<T> c_;
  GemmOptions options_;
  Call call_;
};

template <Scalar T>
Report multiply(T alpha, const Operand<T>& left, const Operand<T>& right, T beta,
                const Operand<T>& result, const GemmOptions& given) {
  const MatrixArgument<T> a({"gemm", "a"}, left);
  const MatrixArgument<T> b({"gemm", "b"}, right);
  const MatrixArgument<T> c({"gemm", "c"}, result);
  const GemmOptions options = checked_gemm_options(given, perfmodels::precision_of<T>);
  const Index depth = a.shape().columns;
  if (b.shape().rows != depth) {
    b.name().refuse("is " + b.shape().text() + ", and cannot follow a of " + a.shape().text());
  }
  check_shape(c.name(), c.shape(), {a.shape().rows, b.shape().columns});
  if (c.shape().empty()) return {};
  if (alpha == T{0} || depth == 0) {
    if (beta != T{1}) check_workers_for(options, *current_engine());
    return scale_argument(beta, c, {.placement = options.placement, .stream = options.stream},
                          options.gpus);
  }
  c.check_apart_from(a);
  c.check_apart_from(b);
  return Product<T>(alpha, a, b, beta, c, options).run();
}

}  // namespace
}  // namespace api

template <Scalar T>
Report gemm(std::type_identity_t<T> alpha, std::type_identity_t<Operand<T>> a,
            std::type_identity_t<Operand<T>> b, std::type_identity_t<T> beta, View<T> c,
            const GemmOptions& options) {
  return api::multiply<T>(alpha, a, b, beta, c, options);
}

template <Scalar T>
Report gemm(std::type_identity_t<T> alpha, std::type_identity_t<Operand<T>> a,
            std::type_identity_t<Operand<T>> b, std::type_identity_t<T> beta, Matrix<T>& c,
            const GemmOptions& options) {
  return api::multiply<T>(alpha, a, b, beta, c, options);
}

#define INSTANTIATE(T)                                                                \
  template Report gemm<T>(T, Operand<T>, Operand<T>, T, View<T>, const GemmOptions&); \
  template Report gemm<T>(T, Operand<T>, Operand<T>, T, Matrix<T>&, const GemmOptions&);
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling
