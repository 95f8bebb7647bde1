// Krylov solvers on stencils in general CSR. A whole solve is timed, set-up and transfers
// included, and divided by its iterations.
#include <fmt/format.h>

#include <mutex>

#include "bench/eigen_cg.hpp"
#include "bench/sparse_jobs.hpp"

#if STARLING_CUDA
#include "bench/vendor.hpp"
#endif

namespace starling::bench {
namespace {

enum class Load { of_random_solution, uniform };

template <class T>
SparseSystem<T> system_on_host(const SparseMatrix<T>& a, Load load) {
  check_fits(12 * static_cast<double>(a.rows()) * sizeof(T) +
             2 * static_cast<double>(a.columns.bytes() + a.values.bytes()));
  SparseSystem<T> system{
      a, {Where::pageable, a.rows()}, Buffer<T>::random(Where::pageable, a.rows(), 1)};
  in_parallel(a.rows(), [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      system.b.data()[i] =
          load == Load::uniform ? 1 : static_cast<T>(a.row_times(i, system.x.data()));
    }
  });
  return system;
}

/// ‖b − Ax‖₂ / ‖b‖₂, in one pass on all cores. An x on a GPU comes down into the host's own x.
template <class T>
double true_residual(const SparseSystem<T>& host, const Buffer<T>& x) {
  if (x.where() == Where::device) host.x.assign(x);
  const T* const solution = x.where() == Where::device ? host.x.data() : x.data();
  double rr = 0;
  double bb = 0;
  std::mutex mutex;
  const auto add = [&](Index begin, Index end) {
    double own_rr = 0;
    double own_bb = 0;
    for (Index i = begin; i < end; ++i) {
      const double b = host.b.data()[i];
      const double r = b - host.a.row_times(i, solution);
      own_rr += r * r;
      own_bb += b * b;
    }
    const std::lock_guard lock(mutex);
    rr += own_rr;
    bb += own_bb;
  };
  in_parallel(host.a.rows(), add, host.a.entries() / host.a.rows());
  return std::sqrt(rr / bb);
}

/// Of an iteration. GMRES orthogonalizes against half its basis on average.
template <class T>
double flops_of(Method method, const SparseMatrix<T>& a) {
  const Index basis = method == Method::gmres ? 2 * gmres_restart * a.rows() : 0;
  return static_cast<double>(
      (method == Method::bicgstab ? 2 : 1) * (2 * a.entries() + 10 * a.rows()) + basis);
}

template <class T>
Race race_solver(Method method, std::string operation, const SparseMatrix<T>& a,
                 const Setting& setting, Load load = Load::of_random_solution) {
  const SparseSystem<T> host = system_on_host(a, load);
  const SparseSystem<T> system = host.in(setting.where);
  const bool is_cg = method == Method::cg;
  // Placements race for a fixed number of iterations, since a whole solve is long on the cores.
  const bool whole = setting.rivals == Rivals::peers;
  Index iterations = 0;
  const auto referee_of = [&](const SparseSystem<T>& job) {
    // The peer stops by its recurrence, which may drift a little from the true residual.
    return Referee{[job] { job.x.assign(job.b); },
                   [&host, x = job.x] { return true_residual(host, x); },
                   whole ? 1.1 * job.tolerance : 1e-3,
                   setting.repeat,
                   [&] { return static_cast<double>(std::max<Index>(iterations, 1)); },
                   [&] {
                     return std::to_string(iterations) +
                            (iterations == 1 ? " iteration" : " iterations");
                   },
                   setting.fill_seconds};
  };
  const Referee referee = referee_of(system);

  if (setting.preconditioner != Preconditioner::none) {
    operation +=
        fmt::format(", Starling with {}",
                    preconditioner_names.at(static_cast<std::size_t>(setting.preconditioner)));
  }
  Race race{.title = title(operation, setting, sizeof(T)),
            .unit = "iteration",
            .whole = "solve",
            .flops = flops_of(method, a)};
  const auto solve = [&](const auto& matrix, Placement placement, Preconditioner preconditioner) {
    const KrylovOptions options{.tolerance = system.tolerance,
                                .max_iterations = whole ? -1 : 72,
                                .preconditioner = preconditioner,
                                .tile = setting.tile,
                                .placement = placement};
    const KrylovResult result = is_cg ? cg(matrix, system.b, system.x, options)
                                : method == Method::gmres
                                    ? gmres(matrix, system.b, system.x, options)
                                    : bicgstab(matrix, system.b, system.x, options);
    iterations = result.iterations;
    return std::vector{result.report};
  };
  const auto starling = [&](Placement placement) {
    return solve(system.a.view(), placement, setting.preconditioner);
  };
  if (!enter_starling(race, referee, setting, starling)) return race;
  {
    const PreparedMatrix<T> prepared(system.a.view(), {.tile = setting.tile});
    const auto again = [&] {
      return solve(prepared, Placement::automatic, setting.preconditioner);
    };
    race.enter(time_starling("Starling, prepared", referee, again), setting);
  }
  if (const char* name = "Starling, with Jacobi";
      setting.preconditioner == Preconditioner::amg && setting.wants(name)) {
    const auto by_jacobi = [&] {
      return solve(system.a.view(), Placement::automatic, Preconditioner::jacobi);
    };
    race.enter(time_starling(name, referee, by_jacobi), setting);
  }

#if STARLING_EIGEN
  if (const char* name = "Eigen, OpenMP"; is_cg && !setting.has_gpu && setting.wants(name)) {
    const auto eigen = [&, threads = system_info().cpu_workers] {
      iterations =
          eigen_cg(system.a.view(), system.b.data(), system.x.data(), system.tolerance, threads);
    };
    race.enter(referee.time({name, eigen}), setting);
  }
#endif
#if STARLING_CUDA
  if (!setting.has_gpu) return race;
  const auto loop = is_cg                     ? vendor_cg<T>
                    : method == Method::gmres ? vendor_gmres<T, 2>
                                              : vendor_bicgstab<T>;
  if (const char* name = "copy + cuSPARSE + cuBLAS + copy";
      setting.where != Where::device && setting.wants(name)) {
    race.enter(referee.time_as(name, loop(system, iterations)), setting);
  }
  const auto enter_resident = [&](const char* name, auto peer) {
    if (!setting.wants(name)) return;
    const SparseSystem<T> resident = system.in(Where::device);
    race.enter(referee_of(resident).time_as(name, peer(resident, iterations)), setting);
  };
  enter_resident("cuSPARSE + cuBLAS, resident", loop);
  if (is_cg) enter_resident("cuSPARSE + cuBLAS graph, resident", vendor_graph_cg<T>);
  if (method == Method::gmres)
    enter_resident("cuSPARSE + cuBLAS 1 pass, resident", vendor_gmres<T, 1>);
#endif
  return race;
}

}  // namespace

template <class T>
Race race_cg(const Setting& setting) {
  return race_solver(Method::cg, "CG on n^3 rows", convection_diffusion<T>(setting.n, 0), setting);
}

template <class T>
Race race_rough_cg(const Setting& setting) {
  return race_solver(Method::cg, "CG on n^3 rows with jumps", rough_diffusion<T>(setting.n),
                     setting, Load::uniform);
}

template <class T>
Race race_gmres(const Setting& setting) {
  return race_solver(Method::gmres, "GMRES(30) on n^3 rows", convection_diffusion<T>(setting.n, 10),
                     setting);
}

template <class T>
Race race_short_cg(const Setting& setting) {
  // The condition number is at most 17, so CG gains five digits in about 20 iterations.
  return race_solver(Method::cg, "CG on a tridiagonal matrix", tridiagonal<T>(setting.n, 2.25),
                     setting);
}

template <class T>
Race race_bicgstab(const Setting& setting) {
  // The same flow on every grid, and mild enough that the residual never rises above its start.
  return race_solver(Method::bicgstab, "BiCGSTAB on n^3 rows",
                     convection_diffusion<T>(setting.n, 10), setting);
}

template decltype(race_cg<float>) race_cg<float>;
template decltype(race_cg<double>) race_cg<double>;
template decltype(race_rough_cg<double>) race_rough_cg<double>;
template decltype(race_gmres<float>) race_gmres<float>;
template decltype(race_gmres<double>) race_gmres<double>;
template decltype(race_short_cg<float>) race_short_cg<float>;
template decltype(race_short_cg<double>) race_short_cg<double>;
template decltype(race_bicgstab<float>) race_bicgstab<float>;
template decltype(race_bicgstab<double>) race_bicgstab<double>;

}  // namespace starling::bench
