// Machines to plan for, whatever this one is.
#pragma once

#include "planning/planner.hpp"

namespace starling::tests {

/// From the makers' data sheets.
struct Card {
  const char* name;  ///< As its recorded calibration has it, if there is one.
  perfmodels::Peak peak;
  Index gibibytes;
  double bus_bytes_per_second;
};

inline constexpr Card h100{
    "NVIDIA H100 80GB HBM3", {67e12, 67e12, 2.85e12, 6e-6, 2141e12}, 70, 51e9};
inline constexpr Card h200{"NVIDIA H200", {67e12, 67e12, 4.1e12, 6e-6, 2141e12}, 125, 51e9};
/// A card for graphics, at a 64th of its rate in double precision.
inline constexpr Card slow_in_double{"", {40e12, 0.63e12, 0.43e12, 6e-6, 320e12}, 10, 25e9};

class TestMachine {
 public:
  TestMachine(Index cores, const Card& card, Index gpus = 1)
      : capacity(card.gibibytes << 30),
        cores_(cores),
        gpus_(gpus),
        models_({.peak = {.cpu = {100e9, 50e9, 10e9, 0.5e-6}, .cuda = card.peak},
                 .pinned_bytes_per_second = card.bus_bytes_per_second,
                 .pageable_bytes_per_second =
                     std::min(0.8 * card.bus_bytes_per_second, 5e9 * real_of(cores))}) {
    perfmodels::Calibration known = models_.snapshot();
    known.curves = perfmodels::recorded_curves(card.name);
    has_curves = !known.curves.empty();
    models_.restore(known);
  }

  [[nodiscard]] planning::Planner planner(Placement placement = Placement::automatic) {
    const auto look = [this](runtime::Look depth) {
      ++looks;
      if (depth != runtime::Look::at_driver) ++looks_at_memory;
      return runtime::GpuOutlook{.capacity = capacity, .is_full = is_full, .delay = delay};
    };
    return {{&models_, cores_, gpus_, look},
            placement,
            {.takes_full_gpu = has_device_arrays, .arithmetic = arithmetic}};
  }
  perfmodels::Models& models() { return models_; }

  Index capacity;
  bool has_device_arrays = false;
  Arithmetic arithmetic = Arithmetic::automatic;
  bool is_full = false;
  double delay = 0;
  bool has_curves = false;
  int looks = 0;
  int looks_at_memory = 0;

 private:
  Index cores_;
  Index gpus_;
  perfmodels::Models models_;
};

}  // namespace starling::tests
