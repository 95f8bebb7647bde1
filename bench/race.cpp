#include "bench/race.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <mutex>
#include <thread>

namespace starling::bench {

Timing Referee::time(const Contender& contender) const {
  Timing timing{.name = contender.name};
  std::vector<double> seconds;
  for (int run = 0; run <= repeat; ++run) {
    reset();
    const auto start = std::chrono::steady_clock::now();
    contender.run();
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    seconds.push_back(elapsed.count() / units());
    const double found = error();
    timing.right = timing.right && found <= bound;
    timing.error = std::isnan(found) ? found : std::max(timing.error, found);
  }
  timing.first_seconds = seconds.front();
  std::sort(seconds.begin() + 1, seconds.end());
  timing.seconds = seconds[1 + repeat / 2];
  // Threads that still spin for this contender would slow the next.
  std::this_thread::sleep_for(std::chrono::milliseconds(100));
  return timing;
}

Timing Referee::time_best(const std::vector<Contender>& contenders) const {
  Timing best;
  for (const Contender& contender : contenders) {
    Timing timing = time(contender);
    if (!timing.right) return timing;
    if (best.name.empty() || timing.seconds < best.seconds) best = timing;
  }
  return best;
}

std::string title(const std::string& operation, const Setting& setting, std::size_t element_bytes) {
  return fmt::format("{}, n = {}, {}, {} memory", operation, setting.n,
                     element_bytes == sizeof(float) ? "single" : "double", name_of(setting.where));
}

std::string summary(const Report& report) {
  const Work cpu = report.cpu();
  const Work cuda = report.cuda();
  return fmt::format("tasks {} CPU + {} CUDA ({:.0f}% of flops), {:.2f} GB up, {:.2f} GB down",
                     cpu.tasks, cuda.tasks,
                     100 * cuda.flops / std::max(cpu.flops + cuda.flops, 1.0),
                     1e-9 * static_cast<double>(report.bytes_to_gpu()),
                     1e-9 * static_cast<double>(report.bytes_from_gpu()));
}

double distance(const std::vector<double>& x, const std::vector<double>& y) {
  double error = 0;
  double size = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    error += (x[i] - y[i]) * (x[i] - y[i]);
    size += y[i] * y[i];
  }
  return std::sqrt(error / size);
}

template <class T>
std::vector<double> times(const Buffer<T>& a, const std::vector<double>& x, Part part) {
  const Index n = std::ssize(x);
  const Buffer<T> host = a.on_host();
  std::vector<double> y = part == Part::unit_lower ? x : std::vector<double>(n);
  std::mutex mutex;
  in_parallel(n * n, [&](Index begin, Index end) {
    std::vector<double> sum(n);
    for (Index j = begin / n; j < end / n; ++j) {
      const T* column = host.data() + j * n;
      const Index last = part == Part::upper ? j + 1 : n;
      for (Index i = part == Part::unit_lower ? j + 1 : 0; i < last; ++i)
        sum[i] += column[i] * x[j];
    }
    const std::lock_guard lock(mutex);
    for (Index i = 0; i < n; ++i) y[i] += sum[i];
  });
  return y;
}

template decltype(times<float>) times<float>;
template decltype(times<double>) times<double>;

}  // namespace starling::bench
