// The host as hwloc describes it.
#pragma once

#include <optional>
#include <vector>

#include <starling/runtime.hpp>

#include "runtime/basics.hpp"

struct hwloc_topology;

namespace starling::runtime {

class Topology : Immovable {
 public:
  /// Scanning the PCI bus takes time, so it is left out where no GPU needs a place.
  explicit Topology(bool with_devices);
  ~Topology();

  /// Fills in the CPU's name and counts, and the memory.
  void describe(SystemInfo& info) const;
  /// Fills in what is near the GPU, and returns those of its CPUs that we may run on.
  std::vector<int> place(GpuInfo& gpu) const;

  static LibraryInfo library();

 private:
  hwloc_topology* topology_ = nullptr;
};

/// Of the GPU's PCI link in bytes per second, where the bus tells.
std::optional<double> link_speed(const GpuInfo& gpu);

}  // namespace starling::runtime
