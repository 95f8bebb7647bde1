// The process's one engine: who starts it, and how long it lives.
#include <pthread.h>

#include <condition_variable>
#include <cstdlib>
#include <cstring>

#include "api/call.hpp"
#include "codelets/support/backend.hpp"
#include "runtime/guest.hpp"

namespace starling {
namespace api {
namespace {

using runtime::Engine;

struct Process {
  std::mutex mutex;
  std::condition_variable stopped;
  std::weak_ptr<Engine> engine;
  std::atomic<bool> engine_exists = false;  // Also while it is stopping, when `engine` has expired.
  std::shared_ptr<Engine> implicit;  // Never stopped: its workers sleep until the process ends.
  RuntimeOptions implicit_options;
  std::shared_ptr<Engine> stand_in;  // Has no workers. The loader's lock guards it.
  bool forked = false;               // From a process whose engine was running.
};

// Never destroyed, so that calls from the destructors of static objects still work.
Process* this_process = nullptr;

// At loading, since a fork could catch a first call in the middle of it.
[[gnu::constructor(101)]] void make_process() {
  this_process = new Process;
  pthread_atfork([] { this_process->mutex.lock(); }, [] { this_process->mutex.unlock(); },
                 [] {
                   // The old state stays, unused, since its threads and waiters are gone.
                   static Process* parents = nullptr;
                   parents = std::exchange(this_process, new Process);
                   this_process->forked = parents->forked || parents->engine_exists;
                 });
}

// Without the handler above, a child still holds its parent's engine, but none of the threads.
std::shared_ptr<Engine> unless_inherited(std::shared_ptr<Engine> engine) {
  if (engine && engine->was_inherited())
    throw Error("Starling cannot be called in a child that skipped the fork handlers: use fork()");
  return engine;
}

// Null if none runs, and then StarPU is free to be started.
std::shared_ptr<Engine> running_engine(Process& state, std::unique_lock<std::mutex>& lock) {
  std::shared_ptr<Engine> engine;
  state.stopped.wait(lock, [&] { return (engine = state.engine.lock()) || !state.engine_exists; });
  return unless_inherited(std::move(engine));
}

// An engine that is never stopped must be idle before OpenBLAS and CUDA are torn down.
void finish_at_exit() {
  const NoTraps no_traps;
  runtime::quiesce_for_exit();
  Process& state = *this_process;
  std::unique_lock lock(state.mutex);
  const std::shared_ptr<Engine> engine = state.engine.lock();
  lock.unlock();
  if (engine) engine->keeper().save_news();
}

std::shared_ptr<Engine> start_engine(Process& state, const RuntimeOptions& options,
                                     const runtime::NodePartition& share = {}) {
  const NoTraps no_traps;
  const runtime::InTask starting;
  const auto stop = [&state](Engine* engine) {
    if (engine->was_inherited()) return;  // Its threads cannot be joined here.
    delete engine;
    const std::lock_guard lock(state.mutex);
    state.engine_exists = false;
    state.stopped.notify_all();
  };
  std::shared_ptr<Engine> engine(
      new Engine(state.forked ? std::nullopt : std::optional(options), codelets::backend(), share),
      stop);
  static std::once_flag once;
  std::call_once(once, [] { std::atexit(finish_at_exit); });
  state.engine = engine;
  state.engine_exists = true;
  return engine;
}

// Null unless the runtime has yet to start, and this thread could not wait for that. Its calls then
// run on the thread itself, and a later one starts the runtime.
std::shared_ptr<Engine> stand_in(Process& state) {
  if (state.engine_exists || !runtime::holds_loader_lock()) return nullptr;
  const NoTraps no_traps;
  if (!state.stand_in) state.stand_in = std::make_shared<Engine>(std::nullopt, codelets::backend());
  return state.stand_in;
}

std::shared_ptr<Engine> engine_if_running() {
  Process& state = *this_process;
  if (!state.engine_exists) return nullptr;  // Without waiting for a start.
  const std::lock_guard lock(state.mutex);
  return unless_inherited(state.engine.lock());
}

// It would wait for tasks that may need this very worker.
void refuse_a_worker() {
  if (runtime::is_on_a_worker())
    throw ArgumentError("Starling cannot be called from a StarPU task");
}

}  // namespace

std::shared_ptr<Engine> current_engine(const runtime::NodePartition& share) {
  refuse_a_worker();
  const runtime::InCall in_call;
  Process& state = *this_process;
  if (auto engine = stand_in(state)) return engine;
  std::unique_lock lock(state.mutex);
  if (auto engine = running_engine(state, lock)) return engine;
  return state.implicit = start_engine(state, state.implicit_options, share);
}

}  // namespace api

Runtime::Runtime(const RuntimeOptions& options) {
  const RuntimeOptions settings = api::understood("Runtime", options);
  api::refuse_a_worker();
  const runtime::InCall in_call;
  api::Process& state = *api::this_process;
  engine_ = api::stand_in(state);
  if (engine_) {
    // A thread that holds the lock is starting the runtime, and may be waiting for this one.
    const std::unique_lock lock(state.mutex, std::try_to_lock);
    if (!lock) return;
    state.implicit_options = settings;
    if (settings.scheduler != nullptr)
      state.implicit_options.scheduler = strdup(settings.scheduler);
    return;
  }
  std::shared_ptr<runtime::Engine> running;  // Outlives the lock, which stopping an engine takes.
  std::unique_lock lock(state.mutex);
  running = api::running_engine(state, lock);
  if (running) {
    throw ArgumentError(
        "Runtime: the runtime is running already; make the Runtime before any other call");
  }
  engine_ = api::start_engine(state, settings);
}

void wait() {
  api::refuse_a_worker();
  if (const auto engine = api::engine_if_running()) engine->wait_for_all();
}

void release_gpu_memory() {
  const runtime::InCall in_call;
  if (runtime::exit_has_begun()) return;
  if (const auto engine = api::engine_if_running()) engine->release_gpu_memory();
}

const SystemInfo& system_info() { return api::current_engine()->info(); }

const char* version() noexcept { return STARLING_VERSION; }

}  // namespace starling
