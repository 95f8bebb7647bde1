#include "runtime/engine.hpp"

#include <fmt/format.h>
#include <starpu.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <future>

#include "runtime/guest.hpp"
#include "runtime/quota.hpp"
#include "runtime/tasks/team.hpp"
#include "runtime/topology.hpp"

#if STARLING_CUDA
#include "runtime/cuda/caller_stream.hpp"
#include "runtime/cuda/event_pool.hpp"
#include "runtime/cuda/gpu_memory.hpp"
#include "runtime/cuda/producer.hpp"
#include "runtime/cuda/spill.hpp"
#include "runtime/cuda/staging.hpp"
#endif

namespace starling::runtime {
namespace {

/// Runs `step` on the thread of every CUDA worker at once, and throws the first failure.
[[maybe_unused]] void on_each_cuda_worker(const std::function<void(int)>& step) {
  struct Call {
    const std::function<void(int)>& step;
    std::vector<std::exception_ptr> failures;
  } call{step, std::vector<std::exception_ptr>(starpu_worker_get_count())};
  const auto run = [](void* argument) {
    Call& shared = *static_cast<Call*>(argument);
    try {
      shared.step(starpu_worker_get_id());
    } catch (...) {
      shared.failures[starpu_worker_get_id()] = std::current_exception();
    }
  };
  starpu_execute_on_each_worker(run, &call, STARPU_CUDA);
  for (const std::exception_ptr& failure : call.failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

}  // namespace

Engine::Engine(const std::optional<RuntimeOptions>& options, const Backend& backend,
               const NodePartition& share)
    : process_(getpid()), is_under_ulimit_(std::isfinite(room_under_ulimit())) {
  perfmodels::Hardware hardware;
  info_.libraries = {StarpuSession::library(), Topology::library(), backend.blas_library()};
  if (options) {
    require_room(1);
    require_threads(1);
    // On a thread of its own, so that the caller's CUDA device and CPU binding stay as they are.
    // All later threads inherit its signal mask.
    auto starting = [&] {
      const NoSignals no_signals;
      return std::async(std::launch::async, [&] { start(*options, backend, share, hardware); });
    }();
    hardware.peak.cpu = backend.probe_cpu();
    try {
      starting.get();
    } catch (...) {
      stop();
      throw;
    }
  } else {
    Topology(false).describe(info_);
    info_.no_gpu_why = holds_loader_lock() ? "the runtime cannot start during dlopen or dlclose"
                                           : "a forked child cannot use its parent's runtime";
    hardware.peak.cpu = backend.probe_cpu();
  }
  name_tracks();
  identify(hardware);
  keeper_ = std::make_unique<ModelKeeper>(hardware, learning_);
  if (!options) keeper_->stop_saving();
}

Engine::~Engine() {
  stop();
  keeper_->save_news();
}

void Engine::start(const RuntimeOptions& options, const Backend& backend,
                   const NodePartition& share, perfmodels::Hardware& hardware) {
  const Wishes wishes(options);
  learning_ = static_cast<Learning>(std::min<Index>(wishes.calibrate, 2));
  arithmetic_ = wishes.arithmetic;
  GpuSurvey survey = survey_gpus(wishes.gpus, wishes.gpu_order, share.gpus);
  const RelaxedCapture relaxed;
  const Topology topology(!survey.gpus.empty());
  topology.keep_to(share.cores);
  topology.describe(info_, share.ranks);
  for (Gpu& gpu : survey.gpus) {
    topology.place(gpu.info);
    info_.gpus.push_back(gpu.info);
  }
  info_.no_gpu_why = survey.none_why;
  for (LibraryInfo& library : cuda_libraries()) info_.libraries.push_back(std::move(library));

  session_ = std::make_unique<StarpuSession>(wishes, topology, info_.allowed_cores, survey);
  adopt_workers();
  if (gpus_.empty() && info_.no_gpu_why.empty()) {
    info_.no_gpu_why = "the program started StarPU without a CUDA worker";
  }
  if (info_.cpu_workers > 0)
    team_ = std::make_unique<Team>(info_.cpu_workers, session_->cpus_of_cpu_workers());
  // Its threads start on demand, by when OpenBLAS's buffers may have taken their room.
  if (team_ && is_under_ulimit_) team_->run(team_->size(), [](const auto& /*member*/) {});
  if (!gpus_.empty()) {
    hardware.peak.cuda = survey.gpus.at(gpus_.front().device).peak;
    start_gpus(backend, topology, survey, hardware);
  }
  session_->let_sleep();
}

void Engine::adopt_workers() {
  workers_.resize(starpu_worker_get_count());
  info_.memory_nodes = static_cast<int>(starpu_memory_nodes_get_count());
  info_.scheduler = starpu_sched_get_sched_policy()->policy_name;
  for (int id = 0; id < std::ssize(workers_); ++id) {
    if (starpu_worker_get_type(id) == STARPU_CPU_WORKER) {
      workers_[id].core = info_.cpu_workers++;
      const auto node = static_cast<Node>(starpu_worker_get_memory_node(id));
      workers_[id].numa_node =
          std::find(host_nodes_.begin(), host_nodes_.end(), node) - host_nodes_.begin();
      if (workers_[id].numa_node == numa_nodes()) host_nodes_.push_back(node);
    }
    if (starpu_worker_get_type(id) != STARPU_CUDA_WORKER) continue;
    const int device = starpu_worker_get_devid(id);
    Worker& worker = workers_[id];
    worker.processor = Processor::cuda;
    worker.device = device;
    if (gpus_.empty() || gpus_.front().device == device) stand_in_ = id;
    ++info_.cuda_workers;
    if (info_.gpus.at(device).workers++ == 0) {
      gpus_.push_back({device, static_cast<Node>(starpu_worker_get_memory_node(id))});
    } else {
      worker.lane = Lane::bulk;
      if (!workers_[id - 1].lane) workers_[id - 1].lane = Lane::urgent;
    }
  }
}

void Engine::start_gpus([[maybe_unused]] const Backend& backend,
                        [[maybe_unused]] const Topology& topology,
                        [[maybe_unused]] const GpuSurvey& survey,
                        [[maybe_unused]] perfmodels::Hardware& hardware) {
#if STARLING_CUDA
  // On a server, a thread stages about 4 GB/s, and the bus carries 50 each way.
  const int spare_cores = info_.allowed_cores - info_.cuda_workers;
  const int threads = std::clamp(spare_cores / narrow(gpu_count()), 1, 16);
  require_room(gpu_count() * (threads + 1));
  require_threads(gpu_count() * (threads + 1));
  largest_gpu_capacity_ = std::numeric_limits<Index>::max();
  for (GpuInUse& gpu : gpus_) {
    check(cudaSetDevice(gpu.device));
    const Index cap = starpu_memory_get_total(gpu.node);
    largest_gpu_capacity_ = std::min(largest_gpu_capacity_, GpuMemory::capacity_of(cap));
    gpu.memory = std::make_shared<GpuMemory>(gpu.node, survey.gpus[gpu.device].ranks);
    gpu.events = std::make_shared<EventPool>();
    gpu.shares_managed_memory = survey.gpus[gpu.device].shares_managed_memory;
    gpu.traffic = std::make_shared<GpuTraffic>();
    gpu.spill = std::make_shared<Spill>(*gpu.traffic);
    gpu.staging =
        std::make_shared<Staging>(gpu.device, threads, topology.place(info_.gpus[gpu.device]));
  }
  const GpuInfo& first = info_.gpus[gpus_.front().device];
  const double usual_link = first.compute_capability >= 90 ? 64e9 : 32e9;
  hardware.pinned_bytes_per_second = 0.8 * link_speed(first).value_or(usual_link);
  hardware.pageable_bytes_per_second =
      std::min(0.8 * hardware.pinned_bytes_per_second, 5e9 * threads);

  // Warming up takes half a gibibyte. Where that is much, calls load only what they need.
  const bool warms_up = std::all_of(gpus_.begin(), gpus_.end(), [](const GpuInUse& gpu) {
    return gpu.memory->usable() > Index{2} << 30;
  });
  on_each_cuda_worker([&](int id) {
    Worker& worker = workers_[id];
    const GpuInUse& gpu = *find_gpu(worker.device);
    relax_capture_for_good();
    worker.cuda = std::make_shared<Cuda>(starpu_cuda_get_local_stream(),
                                         worker.lane == Lane::urgent, *gpu.traffic, *gpu.memory);
    if (warms_up) backend.warm_up(*worker.cuda);
    if (id != stand_in_) return;
    caller_stream_ = std::make_shared<CallerStream>(*gpu.traffic, *gpu.memory, team_.get());
    if (warms_up && gpu_count() == 1) caller_stream_->reserve();
  });
#endif
}

// The workers' tracks have their numbers, and the caller's follows.
void Engine::name_tracks() {
  for (int id = 0; id < std::ssize(workers_); ++id) {
    const Worker& worker = workers_[id];
    if (worker.processor == Processor::cpu) {
      recorder_.add_track({fmt::format("CPU {}", worker.core), Track::Kind::cpu});
      continue;
    }
    const char* role = !worker.lane ? "" : worker.lane == Lane::urgent ? " urgent" : " bulk";
    recorder_.add_track(
        {fmt::format("GPU {}{}", starpu_worker_get_devid(id), role), Track::Kind::cuda});
  }
  recorder_.add_track({"caller", Track::Kind::cpu});
  for (GpuInUse& gpu : gpus_) {
    gpu.upload_track =
        recorder_.add_track({fmt::format("to GPU {}", gpu.device), Track::Kind::bus});
    recorder_.add_track({fmt::format("from GPU {}", gpu.device), Track::Kind::bus});
  }
}

void Engine::identify(perfmodels::Hardware& hardware) const {
  perfmodels::Identity& identity = hardware.identity;
  identity.cpu = info_.cpu_name;
  if (!gpus_.empty()) identity.gpu = info_.gpus[gpus_.front().device].name;
  for (const LibraryInfo& library : info_.libraries) {
    if (library.name == "OpenBLAS") identity.blas = library.version;
    if (library.name.starts_with("cu") && !gpus_.empty()) {
      const char* separator = identity.cuda_libraries.empty() ? "" : ", ";
      identity.cuda_libraries += fmt::format("{}{} {}", separator, library.name, library.version);
    }
  }
  hardware.workers = fmt::format("@{}+{}", info_.cpu_workers, info_.cuda_workers);
}

void Engine::stop() noexcept {
  if (!session_) return;
  const RelaxedCapture relaxed;
  session_->wake();
  starpu_task_wait_for_all();
  if (!gpus_.empty()) {
    on_each_cuda_worker([&](int id) {
      workers_[id].cuda.reset();
      if (id == stand_in_) caller_stream_.reset();
    });
    // On threads that have their context. No tile is left, since each keeps the engine alive.
    on_each_cuda_worker([&](int id) {
      for (GpuInUse& gpu : gpus_) {
        if (gpu.device != workers_[id].device || workers_[id].lane == Lane::bulk) continue;
        gpu.memory.reset();
        gpu.events.reset();
      }
    });
  }
  session_.reset();
}

bool Engine::was_inherited() const { return process_ != getpid(); }

bool Engine::allows(Processor processor, Placement placement) const {
  if (processor == Processor::cuda) return !gpus_.empty() && placement != Placement::cpu;
  return (info_.cpu_workers > 0 || !has_workers()) && placement != Placement::gpu;
}

const Engine::GpuInUse* Engine::find_gpu(int device) const {
  const auto gpu = std::find_if(gpus_.begin(), gpus_.end(),
                                [&](const GpuInUse& each) { return each.device == device; });
  return gpu != gpus_.end() ? &*gpu : nullptr;
}

std::uint64_t Engine::gpus_in_use() const {
  std::uint64_t bits = 0;
  for (const GpuInUse& gpu : gpus_) bits |= std::uint64_t{1} << gpu.device;
  return bits;
}

std::uint64_t Engine::gpus_for(std::uint64_t wanted, Index group) const {
  return device_for(wanted != 0 ? wanted : gpus_in_use(), group);
}

bool Engine::uses_gpu(int device) const { return find_gpu(device) != nullptr; }

Node Engine::node_of(const Location& location) const {
  return location.kind == MemoryKind::device ? find_gpu(location.device)->node : STARPU_MAIN_RAM;
}

#if STARLING_CUDA
void Engine::run_on_gpu(Ledger& ledger, Tasks tasks, const Hints& hints) {
  for (const auto& task : tasks) {
    if (task->kernel().is_emulated()) static_cast<void>(gpu_outlook());  // It takes what is free.
  }
  auto [up, body, down] = caller_stream_->run(tasks, recorder_.has_listeners());
  const double end = now();
  const int device = gpus_.front().device;
  if (up.bytes > 0) {
    book_transfer(ledger, device, true, MemoryKind::pinned, up.bytes, up.seconds,
                  end - down.seconds - body.seconds, false);
  }
  if (down.bytes > 0)
    book_transfer(ledger, device, false, MemoryKind::pinned, down.bytes, down.seconds, end, false);
  constexpr Index few_bytes = Index{32} << 10;  // Such as a panel's pivots.
  const double each = body.seconds / real_of(std::ssize(tasks));
  for (Index i = 0; i < std::ssize(tasks); ++i) {
    book(ledger, tasks[i], hints,
         {stand_in_, each, body.ran_alone, std::exchange(body.emulation, {}),
          down.seconds + real_of(std::ssize(tasks) - 1 - i) * each,
          hints.is_planned && tasks.size() == 1 && up.bytes == 0 && down.bytes <= few_bytes});
  }
}

Scratch Engine::allocate_on_gpu(Index bytes) {
  bytes = std::max<Index>(bytes, 1);
  const auto release = [engine = shared_from_this(), bytes](std::byte* memory) {
    if (!engine->was_inherited()) engine->gpus_.front().memory->return_scratch(memory, bytes);
  };
  return {{GpuMemory::required(gpus_.front().memory->scratch(bytes), bytes), release},
          {MemoryKind::device, gpus_.front().device}};
}

std::shared_ptr<std::byte> Engine::lend_on_gpu(int device, Index bytes) {
  std::byte* const kept = gpu_memory(device).keep(bytes);
  if (kept == nullptr) return {};
  return {kept, [engine = shared_from_this(), device, bytes](std::byte* memory) {
            if (!engine->was_inherited()) engine->gpu_memory(device).release_kept(memory, bytes);
          }};
}

// The shortest calls would feel a look each time.
double Engine::look_expiry() const { return now() + 500e-6 + 4 * outlook_.delay; }

void Engine::look_at_driver(double time) const {
  if (time < driver_look_expires_) return;
  outlook_.delay = 0;
  for (const GpuInUse& gpu : gpus_)
    outlook_.delay = std::max(outlook_.delay, gpu.memory->driver_delay());
  driver_is_busy_ = outlook_.delay > 0;
  driver_look_expires_ = look_expiry();
}

void Engine::wait_for_gpu(int device) {
  std::unique_lock lock(outlook_mutex_);
  look_at_driver(now());
  lock.unlock();
  const bool is_busy = driver_is_busy_;
  const bool is_the_only = gpu_count() == 1 && gpus_.front().device == device;
  if (is_busy || !is_the_only || !caller_stream_->wait_for_device_quickly())
    wait_for_device(device, is_busy);
  if (!is_the_only) return;
  lock.lock();
  fault_look_expires_ = look_expiry();  // A fault would have ended the wait.
}

GpuOutlook Engine::gpu_outlook(Look look) const {
  if (gpus_.empty()) return {};
  const std::lock_guard lock(outlook_mutex_);
  const double start = now();
  look_at_driver(start);
  if (start >= fault_look_expires_) {
    outlook_.fault = nullptr;
    for (const GpuInUse& gpu : gpus_) {
      if (const char* const fault = gpu.memory->fault()) outlook_.fault = fault;
    }
    fault_look_expires_ = look_expiry();
  }
  const double grace = look == Look::at_recent_memory ? 20e-3 : 0;
  if (look != Look::at_driver && start >= memory_look_expires_ + grace) {
    outlook_.capacity = largest_gpu_capacity_;
    outlook_.is_full = false;
    for (const GpuInUse& gpu : gpus_) {
      const GpuOutlook one = gpu.memory->look();
      outlook_.capacity = std::min(outlook_.capacity, one.capacity);
      outlook_.is_full = outlook_.is_full || one.is_full;
    }
    memory_look_expires_ = look_expiry();
  }
  return outlook_;
}

bool Engine::gpu_has_faulted() const {
  return std::any_of(gpus_.begin(), gpus_.end(),
                     [](const GpuInUse& gpu) { return gpu.memory->fault() != nullptr; });
}

void Engine::release_gpu_memory() {
  for (const GpuInUse& gpu : gpus_) gpu.memory->trim();
}

void Engine::copy_with_gpu(const void* source, void* target, Index bytes) {
  caller_stream_->copy(source, target, bytes);
}
#endif

void Engine::book(Ledger& ledger, const std::shared_ptr<const Task>& task, const Hints& hints,
                  const Outcome& outcome) {
  const bool inline_call = outcome.worker == caller;
  const Processor processor = inline_call ? Processor::cpu : workers_[outcome.worker].processor;
  const double end = now() - outcome.seconds_ago;
  recorder_.record({task->kernel().name,
                    inline_call ? narrow(std::ssize(workers_)) : outcome.worker,
                    end - outcome.seconds, end, task->cost().flops, task->cost().bytes});
  ledger.add_work(processor, task->cost().flops, outcome.seconds, outcome.emulation.flops);
  if (!outcome.teaches || (processor == Processor::cuda && driver_is_busy())) return;
  // Data that cannot be emulated must not keep later products from it.
  if (outcome.emulation.fell_back) return;
  const auto lesson = [this, task, processor, outcome] {
    task->teach(models(), processor, outcome.seconds, outcome.ran_alone);
  };
  hints.may_skip ? ledger.add_lesson(lesson) : lesson();
}

void Engine::book_transfer(Ledger& ledger, int device, bool to_gpu, MemoryKind host, Index bytes,
                           double seconds, double end, bool is_typical) {
  recorder_.record({to_gpu ? "upload" : "download",
                    find_gpu(device)->upload_track + (to_gpu ? 0 : 1), end - seconds, end, 0,
                    real_of(bytes)});
  ledger.add_transfer(to_gpu, bytes);
  // The speed of managed memory depends on where its pages lie.
  if (is_typical && host != MemoryKind::managed && !driver_is_busy())
    models().learn(link_for(host, to_gpu), real_of(bytes), seconds);
}

void Engine::fail(const std::shared_ptr<Ledger>& ledger, const std::exception_ptr& failure) {
  ledger->fail(failure);
  const std::lock_guard lock(failures_mutex_);
  std::erase_if(failures_,
                [&](const auto& old) { return old == ledger || old->failure_was_thrown(); });
  failures_.push_back(ledger);
}

Activity::Activity(Engine& engine) : session_(*engine.session_) {
  if (engine.team_) engine.team_->dismiss();
  session_.wake();
}

void Engine::wait_for_tasks() {
  if (!has_workers()) return;
  const Activity activity(*this);
  starpu_task_wait_for_all();
}

void Engine::wait_for_all() {
  wait_for_tasks();
  const std::lock_guard lock(failures_mutex_);
  for (const auto& ledger : std::exchange(failures_, {})) {
    if (!ledger->failure_was_thrown()) ledger->check();
  }
}

}  // namespace starling::runtime
