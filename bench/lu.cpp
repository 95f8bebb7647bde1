// LU of a random square matrix, against OpenBLAS or cuSOLVER.
#include <fmt/format.h>

#include "bench/lu_job.hpp"
#include "bench/threaded_blas.hpp"

#if STARLING_CUDA
#include "bench/vendor.hpp"
#endif

namespace starling::bench {

template <class T>
Race race_lu(const Setting& setting) {
  LuJob<T> job(setting);
  const Referee referee{[&] { job.reset(); }, [&] { return job.error(); }, job.bound(),
                        setting.repeat};
  Race race{.title = title(lu_name(setting.pivoting), setting, sizeof(T)), .flops = job.flops()};

  Report last;
  Referee describing = referee;
  describing.note = [&] {
    return fmt::format("{} memory, {} mode", to_string(last.memory()), to_string(last.mode()));
  };
  const auto starling = [&](Placement placement) {
    return std::vector{last = job.factor(setting.mode, placement)};
  };
  if (!enter_starling(race, describing, setting, starling)) return race;

  if (const auto blas = ThreadedBlas::for_race(setting)) {
    blas->enter(race, referee, setting,
                [&] { job.pivots() = blas->getrf(setting.n, job.matrix().data()); });
  }
#if STARLING_CUDA
  const char* name =
      setting.where == Where::device ? "cuSOLVER, resident" : "copy + cuSOLVER + copy";
  if (setting.has_gpu && setting.wants(name)) {
    const Run peer = cusolver(setting.n, job.matrix(), setting.pivoting, job.pivots());
    race.enter(referee.time({name, peer}), setting);
  }
#endif
  return race;
}

template decltype(race_lu<float>) race_lu<float>;
template decltype(race_lu<double>) race_lu<double>;

}  // namespace starling::bench
