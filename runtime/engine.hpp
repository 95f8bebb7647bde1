// The running runtime: StarPU, its workers, and the models of the machine.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include <starling/runtime.hpp>

#include "runtime/cuda/cuda_driver.hpp"
#include "runtime/model_keeper.hpp"
#include "runtime/recording.hpp"
#include "runtime/starpu_session.hpp"
#include "runtime/tasks/graph.hpp"

namespace starling::runtime {

class CallerStream;
class EventPool;
class GpuMemory;
class Spill;
class Staging;
class Team;
class Topology;
struct GpuTraffic;

/// What StarPU adds to a task that waits for the one before it, in seconds.
inline constexpr perfmodels::PerProcessor<double> task_overhead{6e-6, 20e-6};

constexpr perfmodels::Link link_for(MemoryKind host, bool to_gpu) {
  using perfmodels::Link;
  if (host == MemoryKind::pinned) return to_gpu ? Link::pinned_to_gpu : Link::pinned_from_gpu;
  return to_gpu ? Link::pageable_to_gpu : Link::pageable_from_gpu;
}

/// What the runtime needs to know of the codelets above it.
struct Backend {
  LibraryInfo (*blas_library)();
  perfmodels::Peak (*probe_cpu)();
  /// Pays the libraries' first-call costs. Waits for its work.
  void (*warm_up)(Cuda& cuda);
};

struct Worker {
  Processor processor = Processor::cpu;
  int core = -1;             ///< Its number among the CPU workers.
  Index numa_node = -1;      ///< Of a core, among the memory nodes that have cores.
  int device = -1;           ///< CUDA's number.
  std::optional<Lane> lane;  ///< None for a worker that serves both.
  Cpu cpu;
  std::shared_ptr<Cuda> cuda;
};

/// How a task ran that has just ended.
struct Outcome {
  int worker = 0;  ///< StarPU's number, or `Engine::caller`.
  double seconds = 0;
  bool ran_alone = false;
  EmulationTally emulation;
  double seconds_ago = 0;
  bool teaches = true;
};

class Engine : Immovable, public std::enable_shared_from_this<Engine> {
 public:
  static constexpr int caller = -1;

  /// With no `options`, there are no workers and every call runs on its own thread: all that a
  /// forked child can do, or a thread that holds the loader's lock.
  Engine(const std::optional<RuntimeOptions>& options, const Backend& backend,
         const NodePartition& share = {});
  ~Engine();

  [[nodiscard]] const SystemInfo& info() const { return info_; }
  perfmodels::Models& models() { return keeper_->models(); }
  ModelKeeper& keeper() { return *keeper_; }
  /// For calls that name none.
  [[nodiscard]] Arithmetic arithmetic() const { return arithmetic_; }
  Recorder& recorder() { return recorder_; }
  /// In flops per second, for the benchmark; 0 for none.
  std::atomic<double>& gpu_rate_limit() { return gpu_rate_limit_; }

  [[nodiscard]] bool has_workers() const { return session_ != nullptr; }
  /// True in a child of the process that started it, where its threads do not exist.
  [[nodiscard]] bool was_inherited() const;
  /// Whether `ulimit` bounded the memory when it started.
  [[nodiscard]] bool is_under_ulimit() const { return is_under_ulimit_; }
  /// Whether a call so placed may use that kind of processor.
  [[nodiscard]] bool allows(Processor processor, Placement placement) const;
  [[nodiscard]] Team* team() const { return team_.get(); }
  Worker& worker(int id) { return workers_[id]; }

  [[nodiscard]] Index gpu_count() const { return std::ssize(gpus_); }
  /// A bit for each of CUDA's devices.
  [[nodiscard]] std::uint64_t gpus_in_use() const;
  /// Those of the `wanted` GPUs, or of all for 0, that may run a task with that
  /// `Hints::locality_group`.
  [[nodiscard]] std::uint64_t gpus_for(std::uint64_t wanted, Index group) const;
  /// The host's memory nodes that have CPU workers.
  [[nodiscard]] Index numa_nodes() const { return std::ssize(host_nodes_); }
  /// Asks CUDA, unless it has just done so. A plan should keep to one answer.
  [[nodiscard]] GpuOutlook gpu_outlook(Look look = Look::at_memory_too) const;
  /// For all earlier work on it, which may still be writing a call's arguments.
  void wait_for_gpu(int device);
  [[nodiscard]] Index gpu_capacity() const { return gpu_outlook().capacity; }
  /// The bytes of tiles that every GPU in use could hold if it were empty.
  [[nodiscard]] Index largest_gpu_capacity() const { return largest_gpu_capacity_; }
  /// Whether times taken now say nothing of the GPU or the bus.
  [[nodiscard]] bool driver_is_busy() const { return driver_is_busy_; }
  [[nodiscard]] bool gpu_has_faulted() const;
  [[nodiscard]] bool shares_managed_memory(int device) const {
    return find_gpu(device)->shares_managed_memory;
  }
  void release_gpu_memory();
  [[nodiscard]] bool uses_gpu(int device) const;
  [[nodiscard]] Node node_of(const Location& location) const;
  [[nodiscard]] Staging& staging(int device) const { return *find_gpu(device)->staging; }
  [[nodiscard]] GpuMemory& gpu_memory(int device) const { return *find_gpu(device)->memory; }
  [[nodiscard]] EventPool& events(int device) const { return *find_gpu(device)->events; }
  [[nodiscard]] Spill& spill(int device) const { return *find_gpu(device)->spill; }

  /// On the first GPU, from the calling thread. Host tiles are copied there and back, while other
  /// tasks run. Books it all.
  void run_on_gpu(Ledger& ledger, Tasks tasks, const Hints& hints);
  /// For such tasks.
  Scratch allocate_on_gpu(Index bytes);
  /// For results that a task makes. It counts against the cap, and is null if there is no room.
  std::shared_ptr<std::byte> lend_on_gpu(int device, Index bytes);
  void copy_with_gpu(const void* source, void* target, Index bytes);

  /// These enter what has just ended in the ledger, the models and the recordings.
  void book(Ledger& ledger, const std::shared_ptr<const Task>& task, const Hints& hints,
            const Outcome& outcome);
  void book_transfer(Ledger& ledger, int device, bool to_gpu, MemoryKind host, Index bytes,
                     double seconds, double end, bool is_typical);

  void fail(const std::shared_ptr<Ledger>& ledger, const std::exception_ptr& failure);
  void wait_for_tasks();
  /// Waits for every task, and throws the first failure that no call has thrown.
  void wait_for_all();

 private:
  friend class Activity;

  struct GpuInUse {
    int device;
    Node node;
    std::shared_ptr<GpuTraffic> traffic;
    std::shared_ptr<Staging> staging;
    std::shared_ptr<Spill> spill;
    std::shared_ptr<GpuMemory> memory;
    std::shared_ptr<EventPool> events;
    bool shares_managed_memory = true;
    int upload_track = 0;  // The next is for downloads.
  };

  void start(const RuntimeOptions& options, const Backend& backend, const NodePartition& share,
             perfmodels::Hardware& hardware);
  void adopt_workers();
  void start_gpus(const Backend& backend, const Topology& topology, const GpuSurvey& survey,
                  perfmodels::Hardware& hardware);
  void name_tracks();
  void identify(perfmodels::Hardware& hardware) const;
  void stop() noexcept;
  [[nodiscard]] const GpuInUse* find_gpu(int device) const;
  /// These two need `outlook_mutex_`.
  void look_at_driver(double time) const;
  [[nodiscard]] double look_expiry() const;

  int process_;
  bool is_under_ulimit_;
  SystemInfo info_;
  Learning learning_ = Learning::usual;
  Arithmetic arithmetic_ = Arithmetic::automatic;
  std::unique_ptr<ModelKeeper> keeper_;
  Recorder recorder_;
  std::atomic<double> gpu_rate_limit_ = 0;
  std::unique_ptr<StarpuSession> session_;
  std::vector<Worker> workers_;
  std::vector<Node> host_nodes_;
  std::unique_ptr<Team> team_;
  std::vector<GpuInUse> gpus_;
  std::shared_ptr<CallerStream> caller_stream_;
  int stand_in_ = 0;  // The worker that is credited with its tasks.
  Index largest_gpu_capacity_ = 0;
  mutable std::mutex outlook_mutex_;
  mutable GpuOutlook outlook_;
  mutable double driver_look_expires_ = 0;
  mutable double fault_look_expires_ = 0;
  mutable double memory_look_expires_ = 0;
  mutable std::atomic<bool> driver_is_busy_ = false;
  std::mutex failures_mutex_;
  std::vector<std::shared_ptr<Ledger>> failures_;
};

/// Keeps the workers awake. Anything that waits on StarPU needs one.
class Activity : Immovable {
 public:
  explicit Activity(Engine& engine);
  ~Activity() { session_.let_sleep(); }

 private:
  StarpuSession& session_;
};

}  // namespace starling::runtime
