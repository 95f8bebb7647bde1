#include "runtime/topology.hpp"

#include <hwloc.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <memory>

#include "runtime/affinity.hpp"
#include "runtime/quota.hpp"

namespace starling::runtime {
namespace {

using Bitmap = std::unique_ptr<hwloc_bitmap_s, decltype(&hwloc_bitmap_free)>;

Bitmap allowed_cpus(hwloc_topology_t topology) {
  Bitmap allowed(hwloc_bitmap_alloc(), &hwloc_bitmap_free);
  if (hwloc_get_cpubind(topology, allowed.get(), HWLOC_CPUBIND_THREAD) != 0) {
    hwloc_bitmap_fill(allowed.get());
  }
  return allowed;
}

int core_depth(hwloc_topology_t topology) {
  return hwloc_get_type_or_below_depth(topology, HWLOC_OBJ_CORE);
}

std::vector<hwloc_obj_t> allowed_cores(hwloc_topology_t topology) {
  const Bitmap allowed = allowed_cpus(topology);
  std::vector<hwloc_obj_t> cores;
  hwloc_obj_t core = nullptr;
  while ((core = hwloc_get_next_obj_by_depth(topology, core_depth(topology), core)) != nullptr) {
    if (hwloc_bitmap_intersects(core->cpuset, allowed.get()) != 0) cores.push_back(core);
  }
  return cores;
}

}  // namespace

Topology::Topology(bool with_devices) {
  if (hwloc_topology_init(&topology_) != 0) throw Error("hwloc could not start");
  if (with_devices) {
    hwloc_topology_set_type_filter(topology_, HWLOC_OBJ_PCI_DEVICE, HWLOC_TYPE_FILTER_KEEP_ALL);
  }
  if (hwloc_topology_load(topology_) != 0) {
    hwloc_topology_destroy(topology_);
    throw Error("hwloc could not read this machine's topology");
  }
}

Topology::~Topology() { hwloc_topology_destroy(topology_); }

void Topology::keep_to(const Partition& share) const {
  Affinity::of_this_process().apply_to_this_thread();
  if (share.count == 1) return;
  const std::vector<hwloc_obj_t> cores = allowed_cores(topology_);
  const Bitmap mine(hwloc_bitmap_alloc(), &hwloc_bitmap_free);
  for (const int core : share.of(std::ssize(cores))) {
    hwloc_bitmap_or(mine.get(), mine.get(), cores[core]->cpuset);
  }
  hwloc_bitmap_and(mine.get(), mine.get(), allowed_cpus(topology_).get());
  hwloc_set_cpubind(topology_, mine.get(), HWLOC_CPUBIND_THREAD);
}

void Topology::describe(SystemInfo& info, Index ranks) const {
  hwloc_obj_t package = hwloc_get_obj_by_type(topology_, HWLOC_OBJ_PACKAGE, 0);
  const char* name = package != nullptr ? hwloc_obj_get_info_by_name(package, "CPUModel") : nullptr;
  info.cpu_name = name != nullptr ? name : "unknown CPU";
  info.packages = hwloc_get_nbobjs_by_type(topology_, HWLOC_OBJ_PACKAGE);
  info.numa_nodes = hwloc_get_nbobjs_by_type(topology_, HWLOC_OBJ_NUMANODE);
  info.memory_bytes = memory_limit();

  info.cores = static_cast<int>(hwloc_get_nbobjs_by_depth(topology_, core_depth(topology_)));
  const double allowed = real_of(std::ssize(allowed_cores(topology_)));
  info.allowed_cores =
      static_cast<int>(std::max(std::min(allowed, core_limit() / real_of(ranks)), 1.0));
}

std::vector<std::vector<unsigned>> Topology::hardware_threads() const {
  const Bitmap allowed = allowed_cpus(topology_);
  std::vector<std::vector<unsigned>> cores;
  for (hwloc_obj_t core : allowed_cores(topology_)) {
    std::vector<unsigned>& threads = cores.emplace_back();
    hwloc_obj_t thread = nullptr;
    while ((thread = hwloc_get_next_obj_inside_cpuset_by_type(topology_, core->cpuset, HWLOC_OBJ_PU,
                                                              thread)) != nullptr) {
      if (hwloc_bitmap_isset(allowed.get(), thread->os_index) != 0) {
        threads.push_back(thread->logical_index);
      }
    }
  }
  return cores;
}

std::vector<int> Topology::place(GpuInfo& gpu) const {
  hwloc_obj_t device = hwloc_get_pcidev_by_busidstring(topology_, gpu.pci_address.c_str());
  if (device == nullptr) return {};
  hwloc_obj_t near = hwloc_get_non_io_ancestor_obj(topology_, device);
  std::array<char, 256> list{};
  hwloc_bitmap_list_snprintf(list.data(), list.size(), near->cpuset);
  gpu.near_cpus = list.data();
  hwloc_obj_t node =
      hwloc_get_numanode_obj_by_os_index(topology_, hwloc_bitmap_first(near->nodeset));
  if (node != nullptr) gpu.numa_node = static_cast<int>(node->logical_index);

  const Bitmap usable = allowed_cpus(topology_);
  hwloc_bitmap_and(usable.get(), usable.get(), near->cpuset);
  std::vector<int> cpus;
  for (int cpu = hwloc_bitmap_first(usable.get()); cpu >= 0;
       cpu = hwloc_bitmap_next(usable.get(), cpu)) {
    cpus.push_back(cpu);
  }
  return cpus;
}

std::optional<double> link_speed(const GpuInfo& gpu) {
  // The largest speed, since an idle card slows its link down.
  const std::string folder = "/sys/bus/pci/devices/" + gpu.pci_address;
  double gigatransfers = 0;
  double lanes = 0;
  if (std::ifstream(folder + "/max_link_speed") >> gigatransfers &&
      std::ifstream(folder + "/max_link_width") >> lanes && gigatransfers * lanes > 0) {
    return 1e9 * gigatransfers * lanes / 8;
  }
  return std::nullopt;
}

LibraryInfo Topology::library() { return {"hwloc", HWLOC_VERSION}; }

}  // namespace starling::runtime
