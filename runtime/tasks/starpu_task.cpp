#include "runtime/tasks/starpu_task.hpp"

#include <fmt/format.h>
#include <starpu.h>

#include <cstdlib>

#include "runtime/engine.hpp"
#include "runtime/exit.hpp"
#include "runtime/quota.hpp"

#if STARLING_CUDA
#include "runtime/cuda/cuda_worker.hpp"
#include "runtime/cuda/early_rows.hpp"
#include "runtime/cuda/hold_back.hpp"
#endif

namespace starling::runtime {
namespace {

struct Job : Submission {
  perfmodels::PerProcessor<bool> allowed;
  std::uint64_t gpus;                          // A bit for each device that may run it.
  perfmodels::PerProcessor<double> predicted;  // 0 until the scheduler asks.
  Outcome outcome;
  bool ran = false;
};

Job& job_of(void* argument) { return *static_cast<Job*>(argument); }

Error lost_gpu(const char* fault) {
  return Error{fmt::format("the GPU cannot be used after a kernel's fault: {}", fault)};
}

// A task whose input is spoilt does not run, and spoils its own output.
template <class Worker>
void run_guarded(Job& job, Worker& worker) noexcept {
  const InTask in_task;
  std::exception_ptr failure;
  for (const Access& access : job.task->accesses()) {
    if (access.mode != Mode::write && !failure) failure = access.tile->failure();
  }
  try {
    if (!failure) job.task->run(worker, static_cast<Node>(starpu_worker_get_local_memory_node()));
  } catch (...) {
    failure = std::current_exception();
  }
  for (const Access& access : job.task->accesses()) {
    if (access.mode != Mode::read) access.tile->set_failure(failure);
  }
  if (failure) job.engine->fail(job.ledger, failure);
  job.ran = !failure;
}

void run_on_cpu(void** /*buffers*/, void* argument) {
  Job& job = job_of(argument);
  const double start = now();
  run_guarded(job, job.engine->worker(starpu_worker_get_id()).cpu);
  job.outcome = {starpu_worker_get_id(), now() - start, true};
  note_cpu_worker_busy();
}

#if STARLING_CUDA
// The tasks that wrote those rows have ended, or this one could not have begun.
void send_final_rows([[maybe_unused]] const Job& job, [[maybe_unused]] const Cuda& cuda) {
#ifdef STARPU_HAS_STARLING_PATCHES
  const auto node = static_cast<Node>(starpu_worker_get_local_memory_node());
  for (const Access& access : job.task->accesses()) {
    TileData& tile = *access.tile;
    if (access.bytes_above < least_early_bytes || tile.location().kind == MemoryKind::device)
      continue;
    if (!tile.early_rows()) tile.set_early_rows(std::make_shared<EarlyRows>());
    tile.early_rows()->send(tile, tile.on(node), access.bytes_above,
                            starpu_memory_node_get_devid(node), cuda.download_stream());
  }
#endif
}

void run_on_cuda(void** /*buffers*/, void* argument) {
  Job& job = job_of(argument);
  Cuda& cuda = *job.engine->worker(starpu_worker_get_id()).cuda;
  cuda.begin_task();
  run_guarded(job, cuda);
  if (const double rate = job.engine->gpu_rate_limit(); rate > 0) {
    hold_back(cuda.stream(), job.task->cost().flops, cuda.emulation_tally()->flops, rate);
  }
  cuda.end_of_launches();
  if (job.hints.rows_above_are_final) send_final_rows(job, cuda);
}
#endif

// The tiles may be gone by now.
void finish(void* argument) {
  const std::unique_ptr<Job> job(&job_of(argument));
#if STARLING_CUDA
  if (const auto& cuda = job->engine->worker(starpu_worker_get_id()).cuda) {
    const Cuda::Timing timing = cuda->end_task();
    job->outcome = {starpu_worker_get_id(), timing.seconds, timing.ran_alone, timing.emulation};
    // Its tiles need no mark: nothing can be copied from that GPU any more.
    if (timing.fault != nullptr) {
      job->ran = false;
      job->engine->fail(job->ledger, std::make_exception_ptr(lost_gpu(timing.fault)));
    }
  }
#endif
  if (job->ran) job->engine->book(*job->ledger, job->task, job->hints, job->outcome);
  job->ledger->task_ended();
}

int can_execute(unsigned id, starpu_task* task, unsigned /*implementation*/) {
  const Job& job = job_of(task->cl_arg);
  if (id >= starpu_worker_get_count()) return 0;  // A combined worker.
  const Worker& worker = job.engine->worker(static_cast<int>(id));
  if (worker.core >= 0 && job.hints.core >= 0 &&
      worker.core != job.hints.core % job.engine->info().cpu_workers)
    return 0;
  if (worker.core >= 0 && job.hints.core < 0 && job.hints.locality_group >= 0 &&
      worker.numa_node != job.hints.locality_group % job.engine->numa_nodes())
    return 0;
  if (worker.device >= 0 && (job.gpus >> worker.device & 1U) == 0) return 0;
  return job.allowed[worker.processor] && (!worker.lane || worker.lane == job.hints.lane) ? 1 : 0;
}

// In microseconds, and never 0, which StarPU takes for unknown.
double expected_length(starpu_task* task, starpu_perfmodel_arch* arch,
                       unsigned /*implementation*/) {
  Job& job = job_of(task->cl_arg);
  const auto processor =
      arch->devices[0].type == STARPU_CUDA_WORKER ? Processor::cuda : Processor::cpu;
  double& seconds = job.predicted[processor];
  if (seconds == 0) seconds = job.task->predict(job.engine->models(), processor);
  return 1e6 * (seconds + task_overhead[processor]);
}

// One codelet serves every task: the job knows its own bodies and its own model.
starpu_perfmodel model;
starpu_codelet codelet;

Index bytes_needed(const Task& task) {
  Index bytes = 0;
  for (const Access& access : task.accesses()) {
    if (access.tile->location().kind != MemoryKind::device)
      bytes += capacity_for(access.tile->home());
  }
  return bytes;
}

bool has_device_arrays(const Task& task) {
  return std::any_of(task.accesses().begin(), task.accesses().end(), [](const Access& access) {
    return access.tile->location().kind == MemoryKind::device;
  });
}

perfmodels::PerProcessor<bool> allowed_workers(const Submission& job, Index bytes,
                                               const Policy& policy, const GpuOutlook& outlook) {
  const Engine& engine = *job.engine;
  perfmodels::PerProcessor<bool> allowed{engine.allows(Processor::cpu, policy.placement),
                                         engine.allows(Processor::cuda, policy.placement)};
  if (!allowed.cuda) return allowed;
  if (!allowed.cpu) {
    if (outlook.fault != nullptr) throw lost_gpu(outlook.fault);
    // StarPU would wait for ever for room that cannot come.
    if (bytes <= engine.largest_gpu_capacity()) return allowed;
    throw Error(fmt::format("a {} task needs {} MiB of GPU memory, and {} MiB may be used",
                            job.task->kernel().name, bytes >> 20,
                            engine.largest_gpu_capacity() >> 20));
  }
  // A plan that chose the GPU knows of the call's other arrays.
  const bool is_wanted = job.hints.placement == Placement::gpu || has_device_arrays(*job.task);
  if (bytes > outlook.capacity || !outlook.is_worth_trying(is_wanted)) return {true, false};
  if (job.hints.placement != Placement::automatic) {
    return {job.hints.placement == Placement::cpu, job.hints.placement == Placement::gpu};
  }
  const double cpu = job.task->predict(job.engine->models(), Processor::cpu);
  const double cuda = job.task->predict(job.engine->models(), Processor::cuda);
  return {cpu <= std::max(cuda, policy.longest_task), cuda <= std::max(cpu, policy.longest_task)};
}

starpu_data_access_mode starpu_mode(Mode mode) {
  if (mode == Mode::read) return STARPU_R;
  return mode == Mode::write ? STARPU_W : STARPU_RW;
}

void attach_tiles(starpu_task& task, const Job& job) {
  const std::vector<Access>& accesses = job.task->accesses();
  task.nbuffers = narrow(std::ssize(accesses));
  starpu_data_handle_t* handles = task.handles;
  starpu_data_access_mode* modes = task.modes;
  if (task.nbuffers > STARPU_NMAXBUFS) {  // StarPU frees these.
    handles = task.dyn_handles = static_cast<starpu_data_handle_t*>(
        std::calloc(accesses.size(), sizeof(starpu_data_handle_t)));
    modes = task.dyn_modes = static_cast<starpu_data_access_mode*>(
        std::calloc(accesses.size(), sizeof(starpu_data_access_mode)));
    if (handles == nullptr || modes == nullptr) throw std::bad_alloc();
  }
  for (const Access& access : accesses) {
    if (job.engine->is_under_ulimit() && !access.tile->is_registered()) require_room(0);
    *handles++ = access.tile->handle(*job.engine, job.ledger);
    *modes++ = starpu_mode(access.mode);
  }
}

}  // namespace

void reset_starpu_codelet() {
  model = {};
  model.type = STARPU_PER_ARCH;
  model.arch_cost_function = expected_length;

  codelet = {};
  codelet.name = "starling";
  codelet.nbuffers = STARPU_VARIABLE_NBUFFERS;
  codelet.model = &model;
  codelet.can_execute = can_execute;
  codelet.cpu_funcs[0] = run_on_cpu;
#if STARLING_CUDA
  codelet.cuda_funcs[0] = run_on_cuda;
  codelet.cuda_flags[0] = STARPU_CUDA_ASYNC;
#endif
}

void submit_to_starpu(Submission submission, const Policy& policy, const GpuOutlook& outlook) {
  const Index bytes = bytes_needed(*submission.task);
  const auto allowed = allowed_workers(submission, bytes, policy, outlook);
  // Two workers that each held part of what they need would wait for each other.
  if (bytes > outlook.capacity / 2) submission.hints.lane = Lane::bulk;
  const std::uint64_t gpus =
      submission.engine->gpus_for(policy.gpus, submission.hints.locality_group);
  auto job = std::make_unique<Job>(Job{std::move(submission), allowed, gpus});
  const auto discard = [](starpu_task* unsent) {
    unsent->destroy = 0;
    starpu_task_destroy(unsent);
  };
  std::unique_ptr<starpu_task, decltype(discard)> task(starpu_task_create(), discard);
  attach_tiles(*task, *job);
  task->cl = &codelet;
  task->where =
      static_cast<int32_t>((allowed.cpu ? STARPU_CPU : 0) | (allowed.cuda ? STARPU_CUDA : 0));
  task->name = job->task->kernel().name.data();
  task->priority = std::clamp(job->hints.priority, starpu_sched_get_min_priority(),
                              starpu_sched_get_max_priority());
  task->cl_arg = task->callback_arg = job.get();
  task->callback_func = finish;

  const std::shared_ptr<Ledger> ledger = job->ledger;
  ledger->task_submitted();
  if (starpu_task_submit(task.get()) != 0) {
    ledger->task_ended();
    throw Error(fmt::format("no worker can run a {} task", job->task->kernel().name));
  }
  // StarPU owns the task from here, and `finish` the job.
  static_cast<void>(task.release());
  static_cast<void>(job.release());
}

}  // namespace starling::runtime
