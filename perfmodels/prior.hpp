// What a task should cost before any has been measured: a roofline and a latency.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <string_view>

#include <starling/types.hpp>

namespace starling::perfmodels {

enum class Processor { cpu, cuda };
inline constexpr std::array processors{Processor::cpu, Processor::cuda};

constexpr const char* name_of(Processor processor) {
  return processor == Processor::cpu ? "cpu" : "cuda";
}

template <class T>
struct PerProcessor {
  T cpu{};
  T cuda{};

  T& operator[](Processor processor) { return processor == Processor::cpu ? cpu : cuda; }
  const T& operator[](Processor processor) const {
    return processor == Processor::cpu ? cpu : cuda;
  }
};

/// The work of one task. Counting it this way lets one model serve every tile shape.
struct Cost {
  double flops = 0;
  double bytes = 0;    ///< To and from the worker's own memory.
  double steps = 0;    ///< That must follow each other, however wide the processor is.
  double workers = 1;  ///< That share the flops and the bytes.

  [[nodiscard]] double work() const { return flops + bytes; }
};

/// The most that one worker can do: a core, or a whole GPU.
struct Peak {
  double single_flops = 1;
  double double_flops = 1;
  double bytes_per_second = 1;
  double latency = 0;          ///< Of the smallest kernel, in seconds.
  double int8_operations = 0;  ///< Per second; 0 without 8-bit tensor cores.
};

/// How near to the peak a kernel comes.
struct Prior {
  double efficiency = 1;
  double seconds_per_step = 0;
  /// If the kernel is emulated: the 8-bit operations for each flop, whose peak it then comes near.
  double int8_products = 0;
};

/// BLAS's letter for a scalar type.
template <Scalar T>
inline constexpr char precision_of = sizeof(Real<T>) == sizeof(float) ? (is_complex<T> ? 'c' : 's')
                                                                      : (is_complex<T> ? 'z' : 'd');

/// Real flops in one multiplication and addition.
template <Scalar T>
inline constexpr double flops_per_product = is_complex<T> ? 8 : 2;

/// A codelet in one precision, as the models know it.
struct Kernel {
  std::string_view name;
  char precision = 'd';
  PerProcessor<Prior> prior;
  /// For a variant whose first run in a process loads code and grows a workspace. That time could
  /// put it behind a slower one for good, so it counts only as that of a task that shared the GPU.
  std::atomic<bool>* has_run = nullptr;

  [[nodiscard]] constexpr bool is_emulated() const { return prior.cuda.int8_products > 0; }
};

inline double prior_seconds(const Kernel& kernel, Processor processor, const Peak& peak,
                            const Cost& cost) {
  const bool single = kernel.precision == 's' || kernel.precision == 'c';
  const Prior& prior = kernel.prior[processor];
  if (prior.int8_products > 0) {
    // A dozen kernels split the factors and rebuild the result, before and after the products.
    constexpr double launches = 12;
    constexpr double passes = 3;
    return launches * peak.latency + cost.steps * prior.seconds_per_step +
           cost.flops * prior.int8_products /
               std::max(prior.efficiency * peak.int8_operations, 1.0) +
           passes * cost.bytes / peak.bytes_per_second;
  }
  const double rate = prior.efficiency * (single ? peak.single_flops : peak.double_flops);
  return peak.latency + cost.steps * prior.seconds_per_step +
         std::max(cost.flops / rate, cost.bytes / peak.bytes_per_second) / cost.workers;
}

}  // namespace starling::perfmodels
