// CG without a preconditioner on the 7-point Laplacian of a cube, in general CSR. A whole solve is
// timed, set-up and transfers included, and divided by its iterations.
#include "bench/race.hpp"

#if STARLING_CUDA
#include "bench/vendor.hpp"
#endif

namespace starling::bench {
namespace {

template <class T, class U>
Buffer<T> converted(Where where, const std::vector<U>& values) {
  return {where, std::span<const T>(std::vector<T>(values.begin(), values.end()))};
}

}  // namespace

template <class T>
Race race_cg(const Setting& setting) {
  if (setting.n > 600) throw ArgumentError("--n: for cg it is the side of a cube, and at most 600");
  check_fits(300 * std::pow(static_cast<double>(setting.n), 3));
  const SparseData<double> a = example::laplacian(setting.n);
  const Index n = a.rows;
  const std::vector<double> b = example::times(a, example::random_vector(n, 1));
  const SparseSystem<T> system{converted<std::int32_t>(setting.where, a.row_start),
                               converted<std::int32_t>(setting.where, a.column_index),
                               converted<T>(setting.where, a.values),
                               converted<T>(setting.where, b), Buffer<T>(setting.where, n)};

  const double tolerance = by_precision<T>(1e-5, 1e-8);
  // Placements race for a fixed number of iterations, since a whole solve is long on the cores.
  const bool whole = setting.rivals == Rivals::peers;
  Index iterations = 0;
  const auto referee_of = [&](const Buffer<T>& x) {
    const auto error = [&, x] {
      const Buffer<T> host = x.on_host();
      return distance(example::times(a, {host.data(), host.data() + n}), b);
    };
    // The peer stops by its recurrence, which may drift a little from the true residual.
    return Referee{[&] { x.assign(system.b); },
                   error,
                   whole ? 1.1 * tolerance : 1e-3,
                   setting.repeat,
                   [&] { return static_cast<double>(std::max<Index>(iterations, 1)); },
                   [&] { return std::to_string(iterations) + " iterations"; }};
  };
  const Referee referee = referee_of(system.x);

  Race race{.title = title("CG on n^3 rows", setting, sizeof(T)),
            .unit = "iteration",
            .flops = static_cast<double>(2 * std::ssize(a.values) + 10 * n)};
  const auto starling = [&](Placement placement) {
    const KrylovResult result =
        cg(csr(n, n, system.row_start, system.columns, system.values), system.b, system.x,
           {.tolerance = tolerance,
            .max_iterations = whole ? -1 : 72,
            .preconditioner = Preconditioner::none,
            .tile = setting.tile,
            .placement = placement});
    iterations = result.iterations;
    return std::vector{result.report};
  };
  if (!enter_starling(race, referee, setting, starling)) return race;

#if STARLING_CUDA
  if (const char* name = "copy + cuSPARSE + cuBLAS + copy";
      setting.has_gpu && setting.where != Where::device && setting.wants(name)) {
    race.enter(referee.time({name, vendor_cg(system, tolerance, iterations)}), setting);
  }
  if (const char* name = "cuSPARSE + cuBLAS, resident"; setting.has_gpu && setting.wants(name)) {
    const SparseSystem<T> resident{
        system.row_start.in(Where::device), system.columns.in(Where::device),
        system.values.in(Where::device), system.b.in(Where::device), system.x.in(Where::device)};
    race.enter(referee_of(resident.x).time({name, vendor_cg(resident, tolerance, iterations)}),
               setting);
  }
#endif
  return race;
}

template decltype(race_cg<float>) race_cg<float>;
template decltype(race_cg<double>) race_cg<double>;

}  // namespace starling::bench
