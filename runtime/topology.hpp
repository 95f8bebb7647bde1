// The host as hwloc describes it.
#pragma once

#include <optional>
#include <vector>

#include <starling/runtime.hpp>

#include "runtime/partition.hpp"

struct hwloc_topology;

namespace starling::runtime {

class Topology : Immovable {
 public:
  /// Scanning the PCI bus takes time, so it is left out where no GPU needs a place.
  explicit Topology(bool with_devices);
  ~Topology();

  /// Binds this thread, and those that it starts, to its share of the process's cores.
  void keep_to(const Partition& share) const;
  /// Fills in the CPU's name and counts, and the memory. `ranks` share the CPU quota.
  void describe(SystemInfo& info, Index ranks = 1) const;
  /// For each core that this thread may use, those that it may use, by hwloc's logical numbers.
  [[nodiscard]] std::vector<std::vector<unsigned>> hardware_threads() const;
  /// Fills in what is near the GPU, and returns those of its CPUs that we may run on.
  std::vector<int> place(GpuInfo& gpu) const;

  static LibraryInfo library();

 private:
  hwloc_topology* topology_ = nullptr;
};

/// Of the GPU's PCI link in bytes per second, where the bus tells.
std::optional<double> link_speed(const GpuInfo& gpu);

}  // namespace starling::runtime
