// `starling info`: the machine as the runtime sees it.
#include <fmt/format.h>

#include <starling/runtime.hpp>

#include "tools/commands.hpp"
#include "tools/output.hpp"
#include "tools/problem.hpp"

namespace starling::tools {
namespace {

std::string counted(int count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

void add_host(Summary& summary, const SystemInfo& system) {
  summary.set("cpu_name", system.cpu_name);
  summary.set("packages", system.packages);
  summary.set("cores", system.cores);
  summary.set("allowed_cores", system.allowed_cores);
  summary.set("numa_nodes", system.numa_nodes);
  summary.set("memory_bytes", system.memory_bytes);
  summary.line("CPU", system.cpu_name);
  summary.line("", fmt::format("{}, {}, {} allowed", counted(system.packages, "package"),
                               counted(system.cores, "core"), system.allowed_cores));
  summary.line("memory", fmt::format("{}, {}", gibibytes(static_cast<double>(system.memory_bytes)),
                                     counted(system.numa_nodes, "NUMA node")));
}

void add_gpus(Summary& summary, const SystemInfo& system) {
  Json gpus = Json::array();
  for (const GpuInfo& gpu : system.gpus) {
    gpus.push_back({{"device", gpu.device},
                    {"name", gpu.name},
                    {"compute_capability", gpu.compute_capability},
                    {"memory_bytes", gpu.memory_bytes},
                    {"pci_address", gpu.pci_address},
                    {"numa_node", gpu.numa_node},
                    {"near_cpus", gpu.near_cpus},
                    {"workers", gpu.workers},
                    {"unused_why", gpu.unused_why}});
    summary.line(fmt::format("GPU {}", gpu.device),
                 fmt::format("{}, {}, compute capability {}.{}", gpu.name,
                             gibibytes(static_cast<double>(gpu.memory_bytes)),
                             gpu.compute_capability / 10, gpu.compute_capability % 10));
    std::string place = "PCI " + gpu.pci_address;
    if (gpu.numa_node >= 0) place += fmt::format(", NUMA node {}", gpu.numa_node);
    if (!gpu.near_cpus.empty()) place += ", near CPUs " + gpu.near_cpus;
    summary.line("", place);
    summary.line("",
                 gpu.workers > 0 ? counted(gpu.workers, "worker") : "unused: " + gpu.unused_why);
  }
  summary.set("gpus", std::move(gpus));
  summary.set("no_gpu_why", system.no_gpu_why);
  if (!system.no_gpu_why.empty()) summary.line("no GPU is used", system.no_gpu_why);
}

void add_runtime(Summary& summary, const SystemInfo& system) {
  summary.set("workers", {{"cpu", system.cpu_workers}, {"cuda", system.cuda_workers}});
  summary.set("memory_nodes", system.memory_nodes);
  summary.set("scheduler", system.scheduler);
  summary.line("workers",
               fmt::format("{} CPU and {} CUDA, on {}", system.cpu_workers, system.cuda_workers,
                           counted(system.memory_nodes, "memory node")));
  summary.line("scheduler", system.scheduler);

  Json libraries = Json::object();
  for (const LibraryInfo& library : system.libraries) {
    libraries[library.name] = library.version;
    summary.line(library.name, library.version);
  }
  summary.set("libraries", std::move(libraries));
}

}  // namespace

int run_info(const SharedFlags& flags) {
  const SystemInfo& system = system_info();
  Summary summary;
  summary.set("version", version());
  summary.line("Starling", version());
  add_host(summary, system);
  add_gpus(summary, system);
  add_runtime(summary, system);
  summary.print(flags.json);
  return exit_done;
}

}  // namespace starling::tools
