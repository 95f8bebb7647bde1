#include "api/call.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/cuda/producer.hpp"
#include "runtime/quota.hpp"

namespace starling::api {

Call::Call(std::string_view name, Placement placement, void* stream)
    : name_(name),
      placement_(placement),
      stream_(stream),
      engine_(current_engine()),
      started_(now()) {
  if (!engine_->info().gpus.empty()) relaxed_capture_.emplace();
  if (placement == Placement::gpu && !engine_->allows(Processor::cuda, placement)) {
    Name{name, "options.placement"}.refuse("asks for a GPU, and none is in use: " +
                                           engine_->info().no_gpu_why);
  }
  if (runtime::exit_has_begun() && placement == Placement::automatic &&
      engine_->allows(Processor::cpu, placement)) {
    placement_ = Placement::cpu;
  }
  if (placement == Placement::cpu && !engine_->allows(Processor::cpu, placement)) {
    Name{name, "options.placement"}.refuse("asks for the CPU, and the runtime has no CPU worker");
  }
  if (stream != nullptr && !engine_->info().gpus.empty()) runtime::wait_for_stream(stream);
}

runtime::Location Call::locate(std::string_view argument, const runtime::Bytes& bytes,
                               Index alignment) {
  if (bytes.size() == 0) return {};
  const Name name{name_, argument};
  runtime::Location location;
  if (!engine_->info().gpus.empty()) location = runtime::Pinning::locate_lasting(bytes);
  if (!location.is_known_to_cuda()) {
    // CUDA does not answer in a forked child, whether or not Starling ran in its parent.
    const bool may_be_forked =
        !engine_->has_workers() || (engine_->gpu_count() == 0 && runtime::has_cuda_driver());
    if (may_be_forked && !runtime::is_readable(bytes.data)) {
      name.refuse("cannot be read; a forked child cannot use its parent's GPU memory");
    }
    return location;
  }
  const MemoryKind found = location.kind;
  // Used in place there, and so the cores only ever touch copies of it.
  if (found == MemoryKind::managed && engine_->uses_gpu(location.device) &&
      !engine_->shares_managed_memory(location.device)) {
    location.kind = MemoryKind::device;
  }
  if (location.kind == MemoryKind::device) {
    has_device_arrays_ = true;
    if (!engine_->uses_gpu(location.device)) {
      name.refuse(fmt::format("lies on GPU {}, which is not in use: {}", location.device,
                              engine_->info().gpus.at(location.device).unused_why));
    }
    if (reinterpret_cast<std::uintptr_t>(bytes.data) % alignment != 0) {
      name.refuse(fmt::format("lies on a GPU, and is not aligned to {} bytes", alignment));
    }
    if (runtime::locate(bytes.data + bytes.span() - 1).kind != found) {
      name.refuse("reaches beyond its GPU allocation");
    }
  }
  if (stream_ == nullptr &&
      std::count(waited_for_.begin(), waited_for_.end(), location.device) == 0) {
    engine_->wait_for_gpu(location.device);
    waited_for_.push_back(location.device);
  }
  return location;
}

void Call::pin(runtime::Location& location, const runtime::Bytes& bytes) {
  if (location.kind != MemoryKind::pageable || bytes.size() == 0) return;
  const double start = now();
  if (!pinnings_.emplace_back(std::make_unique<runtime::Pinning>(bytes))->holds()) return;
  engine_->models().learn(perfmodels::Link::pinning, real_of(bytes.span()), now() - start);
  location.kind = MemoryKind::pinned;
}

runtime::Graph Call::graph(runtime::Policy policy) const {
  if (placement_ != Placement::automatic) policy.placement = placement_;
  policy.arithmetic = arithmetic_;
  if (Experiment::current != nullptr && Experiment::current->isolated) policy.window = 1;
  return {engine_, policy, started_, memory_.value_or(MemoryKind::pageable)};
}

double Call::host_room() const {
  return std::min(real_of(engine_->info().memory_bytes), runtime::room_under_ulimit());
}

Report Call::submitted(runtime::Graph& graph) {
  graph.ledger()->close();
  return Report(graph.ledger());
}

Report Call::finish(runtime::Graph& graph, const perfmodels::Estimate& estimate) const {
  Report report = submitted(graph);
  const double seconds = report.seconds();
  if (!estimate.name.empty() && !engine_->driver_is_busy())
    engine_->models().learn(estimate, seconds);
  return report;
}

// No other route could even begin in that time, and a plan, tiles and a lesson would double it.
bool Call::is_too_short_to_plan(const runtime::Task& body) const {
  return memory_ == MemoryKind::device && engine_->gpu_count() == 1 &&
         placement_ != Placement::cpu && arithmetic_ != Arithmetic::emulated &&
         Experiment::current == nullptr &&
         body.prior(engine_->models(), Processor::cuda) < Planner::wake_up;
}

Report Call::run_unplanned(const runtime::Task& body) const {
  std::shared_ptr<runtime::Ledger> account = ledger();
  const std::shared_ptr<const runtime::Task> borrowed(std::shared_ptr<void>(), &body);
  const runtime::InTask in_task;
  engine_->run_on_gpu(*account, {&borrowed, 1}, {.is_planned = false});
  account->close();
  return Report(std::move(account));
}

}  // namespace starling::api
