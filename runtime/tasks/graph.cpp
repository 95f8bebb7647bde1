#include "runtime/tasks/graph.hpp"

#include <starpu.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "runtime/engine.hpp"
#include "runtime/exit.hpp"
#include "runtime/mpi/tile_exchange.hpp"
#include "runtime/tasks/starpu_task.hpp"

namespace starling::runtime {

Graph::Graph(std::shared_ptr<Engine> engine, const Policy& policy, double started,
             MemoryKind memory)
    : engine_(std::move(engine)),
      policy_(policy),
      ledger_(std::make_shared<Ledger>(started, memory)) {
  policy_.direct = policy.direct || !engine_->has_workers();
  if (!policy_.direct) activity_ = std::make_shared<Activity>(*engine_);
  engine_->models().count_call();
}

Graph::Graph(std::function<void(const Variants&)> observer)
    : observer_(std::move(observer)),
      policy_{.direct = true},
      ledger_(std::make_shared<Ledger>(0)) {}

Graph::~Graph() { ledger_->close(); }

void Graph::go_on_with(const Policy& policy) {
  if (policy_.direct) return;
  policy_.arithmetic = std::exchange(policy_, policy).arithmetic;
  policy_.window += ledger_->unfinished();
}

void Graph::reach(const Location& home) {
  if (!policy_.direct || drives_gpu() == (home.kind == MemoryKind::device)) return;
  if (!engine_->has_workers()) throw Error("a forked child cannot use its parent's GPU memory");
  policy_.direct = false;
  activity_ = std::make_shared<Activity>(*engine_);
}

void Graph::span(Network& network, Index room_for_messages) {
  exchange_ = std::make_shared<TileExchange>(network, *engine_, ledger_, room_for_messages);
}

bool Graph::route(std::span<const TypelessUse> uses, const Hints& hints) {
  return exchange_->route(uses, hints.priority);
}

void Graph::drop_copies(const TypelessUse& use) {
  exchange_->drop_copies(*use.access->tile, use.area());
}

bool Graph::moves(const TileData& tile) const {
  return !policy_.direct && (!exchange_ || exchange_->is_here(tile));
}

void Graph::add(std::unique_ptr<Task> task, const Hints& hints) {
  if (observer_) return observer_(variants_of(std::move(task)));
  InCall::yield_to_exit();
  if (fusing_ != nullptr) {
    fusing_->push_back(std::move(task));
  } else if (policy_.direct) {
    run_directly(std::move(task), hints);
  } else {
    add_to_starpu(std::move(task), hints);
  }
}

void Graph::add_to_starpu(const std::shared_ptr<Task>& task, Hints hints) {
  if (hints.after != nullptr && moves(*hints.after)) task->also_read(*hints.after);
  if (hints.locality_group >= 0)
    hints.locality_group =
        groups_.try_emplace(hints.locality_group, std::ssize(groups_)).first->second;
  ledger_->wait_for_tasks(policy_.window - 1);
  for (const Access& access : task->accesses()) {
    // Only a tile that no task has had yet is sure not to be changed before it is needed.
    const bool is_new = access.mode != Mode::write && !access.tile->is_registered();
    if (is_new && hints.placement != Placement::cpu) prefetch(*access.tile, hints.locality_group);
  }
  try {
    submit_to_starpu({task, hints, engine_.get(), ledger_, activity_}, policy_,
                     policy_.placement == Placement::cpu ? GpuOutlook{} : gpu_outlook());
  } catch (const Error&) {
    if (!exchange_) throw;
    // The other ranks go on, and wait for our messages.
    for (const Access& access : task->accesses()) {
      if (access.mode != Mode::read) access.tile->set_failure(std::current_exception());
    }
    engine_->fail(ledger_, std::current_exception());
  }
}

// Every prior is hopeful, so each variant gets tried before it is given up.
void Graph::add_fastest(Variants variants, const Hints& hints) {
  if (observer_) return observer_(variants);
  const bool may_use_gpu = (!policy_.direct || drives_gpu()) && hints.placement != Placement::cpu &&
                           engine_->allows(Processor::cuda, policy_.placement);
  if (variants.size() == 1 || !may_use_gpu) return add(std::move(variants.front()), hints);
  const auto on_gpu = [&](const auto& task) {
    perfmodels::Models& models = engine_->models();
    return models.is_contender(task->kernel(), task->cost())
               ? task->predict(models, Processor::cuda)
               : HUGE_VAL;
  };
  add(std::move(*std::ranges::min_element(variants, {}, on_gpu)), hints);
}

void Graph::run_directly(const std::shared_ptr<const Task>& task, const Hints& hints) {
  const InTask in_task;
  if (drives_gpu()) return engine_->run_on_gpu(*ledger_, {&task, 1}, hints);
  const double start = now();
  task->run(cpu_, home_node);
  engine_->book(*ledger_, task, hints, {Engine::caller, now() - start, true});
}

void Graph::settle_timings(bool all_worked) {
  if (!all_worked) ledger_->wait_for_tasks(0);  // So that none of them is left for the next time.
  for (const auto& lesson : ledger_->take_lessons()) {
    if (all_worked) lesson();
  }
}

std::vector<std::unique_ptr<Task>> Graph::collect(const std::function<void()>& steps) {
  std::vector<std::unique_ptr<Task>> tasks;
  auto* const outer = std::exchange(fusing_, &tasks);
  try {
    steps();
  } catch (...) {
    fusing_ = outer;
    throw;
  }
  fusing_ = outer;
  return tasks;
}

void Graph::fuse(const Hints& hints, Repeats repeats, const std::function<void()>& steps) {
  observer_ ? steps() : add(runtime::fuse(collect(steps), repeats), hints);
}

void Graph::pipeline(const std::function<void()>& steps) {
  if (!drives_gpu()) return steps();
  std::vector<std::shared_ptr<const Task>> tasks;
  for (auto& task : collect(steps)) tasks.push_back(std::move(task));
  const InTask in_task;
  engine_->run_on_gpu(*ledger_, tasks, {});
}

void Graph::run_resident(const std::function<void()>& steps) {
  wait();
  const Policy before = std::exchange(
      policy_, {.direct = true, .placement = Placement::gpu, .arithmetic = policy_.arithmetic});
  try {
    fuse({}, {}, steps);
  } catch (...) {
    policy_ = before;
    throw;
  }
  policy_ = before;
}

void Graph::send_home(TileData& tile) {
  if (!moves(tile)) return;
  struct Arrival {
    starpu_data_handle_t handle;
    Node home;
    std::shared_ptr<Ledger> ledger;
    std::shared_ptr<Activity> activity;
  };
  auto* arrival = new Arrival{tile.handle(*engine_, ledger_), engine_->node_of(tile.location()),
                              ledger_, activity_};
  ledger_->task_submitted();
  const auto arrived = [](void* argument) {
    const std::unique_ptr<Arrival> done(static_cast<Arrival*>(argument));
    starpu_data_release_on_node(done->handle, done->home);
    done->ledger->task_ended();
  };
  starpu_data_acquire_on_node_cb(arrival->handle, arrival->home, STARPU_R, arrived, arrival);
}

void Graph::prefetch(TileData& tile, Index group) {
  if (!moves(tile) || !policy_.prefetch) return;
  const std::uint64_t gpus = engine_->gpus_for(policy_.gpus, group);
  // Among several GPUs, only the scheduler knows where a tile will be needed.
  if (!std::has_single_bit(gpus)) return;
  if (capacity_for(tile.home()) > gpu_outlook().capacity || gpu_outlook().fault != nullptr) return;
  const Node gpu = engine_->node_of({MemoryKind::device, std::countr_zero(gpus)});
  // Requests of one priority lose their order when several workers serve them.
  starpu_data_prefetch_on_node_prio(tile.handle(*engine_, ledger_), gpu, 1, --prefetch_priority_);
}

void Graph::discard(TileData& tile) {
  if (moves(tile)) starpu_data_invalidate_submit(tile.handle(*engine_, ledger_));
}

void Graph::retire(TileData& tile) {
  if (moves(tile)) starpu_data_wont_use(tile.handle(*engine_, ledger_));
}

void Graph::wait_for(TileData& tile, bool at_home) {
  if (!moves(tile)) return;
  starpu_data_handle_t handle = tile.handle(*engine_, ledger_);
  const Node node = at_home ? STARPU_MAIN_RAM : STARPU_ACQUIRE_NO_NODE;
  starpu_data_acquire_on_node(handle, node, STARPU_R);
  starpu_data_release_on_node(handle, node);
}

Team* Graph::team() const { return engine_ ? engine_->team() : nullptr; }

bool Graph::drives_gpu() const { return policy_.direct && policy_.placement == Placement::gpu; }

const GpuOutlook& Graph::gpu_outlook() {
  if (!gpu_outlook_) gpu_outlook_ = engine_->gpu_outlook();
  return *gpu_outlook_;
}

Scratch Graph::lend_on_gpu(Index bytes) const {
  const int device = std::countr_zero(engine_->gpus_in_use());
  return {engine_->lend_on_gpu(device, bytes), {MemoryKind::device, device}};
}

Scratch Graph::allocate(Index bytes) const {
  return drives_gpu() ? engine_->allocate_on_gpu(bytes) : Scratch{allocate_zeros(bytes)};
}

void Graph::access_value(TileData& given, Mode mode, void* value) {
  const bool is_owned = exchange_ && given.owner.rank != Owner::each;
  if (is_owned && mode == Mode::write) {
    exchange_->drop_copies(given, {0, 0, given.home().height, 1});
    if (!moves(given)) return;
  }
  TileData& tile = is_owned && mode == Mode::read ? exchange_->show_to_all(given) : given;
  void* source = tile.home().data;
  void* target = value;
  if (mode == Mode::write) std::swap(source, target);
  if (drives_gpu() && tile.location().kind == MemoryKind::device)
    return engine_->copy_with_gpu(source, target, tile.home().size());
  starpu_data_handle_t handle = policy_.direct ? nullptr : tile.handle(*engine_, ledger_);
  if (handle != nullptr) {
    starpu_data_acquire_on_node(handle, STARPU_MAIN_RAM, mode == Mode::read ? STARPU_R : STARPU_W);
  }
  std::memcpy(target, source, tile.home().size());
  if (handle != nullptr) starpu_data_release_on_node(handle, STARPU_MAIN_RAM);
  if (!is_owned) return ledger_->check();
  if (mode == Mode::read && tile.failure()) throw RemoteFailure();
}

void Graph::wait() {
  ledger_->wait_for_tasks(0);
  ledger_->check();
}

}  // namespace starling::runtime
