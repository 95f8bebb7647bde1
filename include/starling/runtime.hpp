// Control of the runtime, and a description of the machine. No program has to use either: the
// first call starts the runtime, once, and idle workers sleep.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include <starling/types.hpp>

namespace starling {

namespace runtime {
class Engine;
}

/// StarPU's environment variables, named here, win over these.
struct RuntimeOptions {
  std::size_t size = sizeof(RuntimeOptions);
  /// `STARPU_NCPU`. Negative: one for each allowed core that drives no GPU, and at least one.
  Index cpu_workers = -1;
  /// `STARPU_NCUDA`. Negative: every usable GPU.
  Index gpus = -1;
  /// `STARPU_SCHED`. Null: "dmdas".
  const char* scheduler = nullptr;
};

/// Starts the runtime now, and stops it once this object is gone, along with every `Matrix`, its
/// factors, and every `Trace`. Throws `ArgumentError` if it is running already.
class STARLING_API Runtime {
 public:
  explicit Runtime(const RuntimeOptions& options = {});

  /// Runs most kinds of call on made-up data, so that your first ones need not wait for CUDA to
  /// load their kernels. It takes seconds on a GPU. The models learn nothing meanwhile.
  void warm_up() const;

 private:
  std::shared_ptr<runtime::Engine> engine_;
};

/// Waits for every submitted task. Throws the first failure that no call has thrown yet.
STARLING_API void wait();

/// Gives back at once all GPU memory that no live object or running call needs. Without this, what
/// calls have freed goes back when another allocation in the process needs it, or after a second.
/// Does not start the runtime.
STARLING_API void release_gpu_memory();

struct GpuInfo {
  int device = 0;  ///< CUDA's number.
  std::string name;
  int compute_capability = 0;  ///< 90 for 9.0.
  Index memory_bytes = 0;
  std::string pci_address;
  int numa_node = -1;      ///< The nearest one, or -1 where hwloc cannot tell.
  std::string near_cpus;   ///< Such as "0-15"; empty where hwloc cannot tell.
  int workers = 0;         ///< 0 for a GPU that is not in use.
  std::string unused_why;  ///< Empty for a GPU in use.
};

struct LibraryInfo {
  std::string name;
  std::string version;
};

struct SystemInfo {
  std::string cpu_name;
  int packages = 0;
  int cores = 0;
  int allowed_cores = 0;  ///< What the affinity mask and the CPU quota leave.
  int numa_nodes = 0;
  Index memory_bytes = 0;  ///< Of the host, or the limit of the control group if that is less.
  std::vector<GpuInfo> gpus;
  std::string no_gpu_why;  ///< Empty if a GPU is in use.
  int cpu_workers = 0;
  int cuda_workers = 0;
  int memory_nodes = 0;  ///< StarPU's.
  std::string scheduler;
  std::vector<LibraryInfo> libraries;
};

/// Starts the runtime if need be. The result is valid for as long as that runtime runs.
STARLING_API const SystemInfo& system_info();

/// Such as "0.1.0".
STARLING_API const char* version() noexcept;

}  // namespace starling
