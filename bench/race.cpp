#include "bench/race.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <chrono>
#include <cmath>
#include <mutex>
#include <numeric>
#include <thread>

#include <starling/detail/benchmark.hpp>

#if STARLING_CUDA
#include "bench/vendor.hpp"
#endif

namespace starling::bench {
namespace {

using Clock = std::chrono::steady_clock;

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

double seconds_of(const Run& run) {
  const Clock::time_point start = Clock::now();
  run();
  return seconds_since(start);
}

std::string summary(const std::vector<Report>& reports) {
  Work cpu;
  Work cuda;
  double emulated = 0;
  double up = 0;
  double down = 0;
  for (const Report& report : reports) {
    cpu.tasks += report.cpu().tasks;
    cpu.flops += report.cpu().flops;
    cuda.tasks += report.cuda().tasks;
    cuda.flops += report.cuda().flops;
    emulated += report.emulated_flops();
    up += static_cast<double>(report.bytes_to_gpu());
    down += static_cast<double>(report.bytes_from_gpu());
  }
  const double percent = std::max(cpu.flops + cuda.flops, 1.0) / 100;
  return fmt::format("tasks {} CPU + {} CUDA ({:.0f}% of flops{}), {:.2f} GB up, {:.2f} GB down",
                     cpu.tasks, cuda.tasks, cuda.flops / percent,
                     emulated > 0 ? fmt::format(", {:.0f}% emulated", emulated / percent) : "",
                     1e-9 * up, 1e-9 * down);
}

std::string lower_case(std::string text) {
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return text;
}

}  // namespace

double median_after_first(std::vector<double> seconds) {
  std::sort(seconds.begin() + 1, seconds.end());
  return seconds[1 + (seconds.size() - 1) / 2];
}

bool Setting::wants(const std::string& peer) const {
  return peers.empty() || std::any_of(peers.begin(), peers.end(), [&](const std::string& text) {
           return lower_case(peer).find(lower_case(text)) != std::string::npos;
         });
}

void Race::enter(const Timing& timing, const Setting& setting) {
  timings.push_back(timing);
  if (setting.show != nullptr) setting.show(*this);
}

Timing Referee::time(const Contender& contender) const {
  Timing timing{.name = contender.name};
  std::vector<double> whole;
  Clock::time_point warm;
  const auto fills = [&](int run) { return run <= 500 && seconds_since(warm) < fill_seconds; };
  for (int run = 0; run <= repeat || fills(run); ++run) {
    if (run == 1) warm = Clock::now();
    reset();
    whole.push_back(seconds_of(contender.run));
    timing.runs.push_back(whole.back() / units());
    const double found = error();
    timing.right = timing.right && found <= bound;
    timing.error = std::isnan(found) ? found : std::max(timing.error, found);
  }
  timing.note = note();
  timing.seconds = median_after_first(timing.runs);
  timing.whole_seconds = median_after_first(whole);
  // Threads that still spin for this contender would slow the next. OpenBLAS's do so for long.
  const bool spins_long =
      contender.name.starts_with("OpenBLAS") || contender.name.starts_with("Eigen");
  std::this_thread::sleep_for(std::chrono::milliseconds(spins_long ? 100 : 5));
  return timing;
}

Timing Referee::time_as(const std::string& name, const Contender& chosen) const {
  Timing timing = time({name, chosen.run});
  timing.note += (timing.note.empty() ? "" : ", ") + chosen.name;
  return timing;
}

Timing Referee::time_best(const std::vector<Contender>& contenders) const {
  Timing best;
  for (const Contender& contender : contenders) {
    Timing timing = time(contender);
    if (!timing.right) return timing;
    if (best.name.empty() || timing.seconds < best.seconds) best = timing;
    if (timing.seconds > 1.15 * best.seconds) break;
  }
  return best;
}

std::size_t quickest(std::size_t count, const std::function<void(std::size_t)>& trial) {
  std::vector<double> medians;
  for (std::size_t setting = 0; setting < count; ++setting) {
    const Run run = [&] { trial(setting); };
    std::vector<double> seconds{seconds_of(run)};
    const Clock::time_point warm = Clock::now();
    while (seconds.size() < 2 || seconds_since(warm) < 0.02) seconds.push_back(seconds_of(run));
    medians.push_back(median_after_first(seconds));
  }
  return std::min_element(medians.begin(), medians.end()) - medians.begin();
}

std::string title(const std::string& operation, const Setting& setting, std::size_t element_bytes) {
  return fmt::format("{}, n = {}, {}, {} memory", operation, setting.n,
                     element_bytes == sizeof(float) ? "single" : "double", name_of(setting.where));
}

Timing time_starling(const std::string& name, const Referee& referee,
                     const std::function<std::vector<Report>()>& call) {
  std::vector<Report> reports;
  Timing timing = referee.time({name, [&] { reports = call(); }});
  timing.note = summary(reports) + (timing.note.empty() ? "" : ", " + timing.note);
  return timing;
}

bool enter_starling(Race& race, const Referee& referee, const Setting& setting,
                    const std::function<std::vector<Report>(Placement)>& call) {
  const auto time = [&](const char* name, Placement placement, const Referee& judge) {
    return time_starling(name, judge, [&] { return call(placement); });
  };
  std::vector<Timing> rivals;
  if (setting.rivals != Rivals::peers) {
    detail::limit_gpu_rate(0);
    Referee brief = referee;  // The cores take many seconds at the largest sizes.
    if (race.flops > 5e11) brief.repeat = 1;
    rivals.push_back(time("Starling, CPU only", Placement::cpu, brief));
    if (setting.rivals == Rivals::placements_with_slow_gpu)
      detail::limit_gpu_rate(race.flops / rivals[0].seconds);
    rivals.push_back(time("Starling, GPU only", Placement::gpu, referee));
  }
  Timing own = time("Starling", Placement::automatic, referee);
  if (!setting.trace.empty()) {
    referee.reset();
    const Trace trace;
    call(Placement::automatic);
    trace.save(setting.trace);
    own.right = referee.error() <= referee.bound && own.right;
  }
  race.enter(own, setting);
  for (const Timing& rival : rivals) race.enter(rival, setting);
  return setting.rivals == Rivals::peers;
}

template <class T>
std::vector<double> times(const Buffer<T>& a, const std::vector<double>& x, Part part) {
#if STARLING_CUDA
  if (a.where() == Where::device) {
    return part == Part::all ? times_on_gpu(a, Operation::none, x)
                             : triangle_times_on_gpu(a, part, x);
  }
#endif
  const Index n = a.size() / std::ssize(x);
  std::vector<double> y = part == Part::unit_lower ? x : std::vector<double>(n);
  std::mutex mutex;
  in_parallel(a.size(), [&](Index begin, Index end) {
    std::vector<double> sum(n);
    for (Index j = begin / n; j < end / n; ++j) {
      const T* column = a.data() + j * n;
      if (part == Part::lower_transposed) {
        sum[j] = std::inner_product(x.begin() + j, x.end(), column + j, 0.0);
        continue;
      }
      const Index first = part == Part::unit_lower ? j + 1 : part == Part::lower ? j : 0;
      const Index last = part == Part::upper ? j + 1 : n;
      for (Index i = first; i < last; ++i) sum[i] += column[i] * x[j];
    }
    const std::lock_guard lock(mutex);
    for (Index i = 0; i < n; ++i) y[i] += sum[i];
  });
  return y;
}

template <class T>
std::vector<double> transpose_times(const Buffer<T>& a, const std::vector<double>& x) {
#if STARLING_CUDA
  if (a.where() == Where::device) return times_on_gpu(a, Operation::transpose, x);
#endif
  const Index n = std::ssize(x);
  std::vector<double> y(a.size() / n);
  in_parallel(a.size(), [&](Index begin, Index end) {
    for (Index j = begin / n; j < end / n; ++j) {
      y[j] = std::inner_product(x.begin(), x.end(), a.data() + j * n, 0.0);
    }
  });
  return y;
}

template decltype(transpose_times<float>) transpose_times<float>;
template decltype(transpose_times<double>) transpose_times<double>;
template decltype(times<float>) times<float>;
template decltype(times<double>) times<double>;

}  // namespace starling::bench
