#include "perfmodels/models.hpp"

#include <cmath>

#include "perfmodels/carry_over.hpp"

namespace starling::perfmodels {
namespace {

// Sharing a GPU slows a task, but not by this much.
constexpr double most_contention = 16;
// An estimate further off than this mostly has a wrong task model under it, which mends by itself.
// A call that is so slow still counts, or a route that is wrong for good would be taken for good.
constexpr double most_route_error = 10;
// Few healthy kernels are this much slower than their prior, and few calls than their estimate.
constexpr double suspicious_task = 12;
constexpr double suspicious_route = 4;
// Copies of this size and more all go at one speed. Apart, each size not yet seen would look faster
// than the rest, and plans would try one after the other.
constexpr double steady_bytes = 32 << 20;

std::string name_of(Link link) {
  constexpr std::array names{"bus/pinned_to_gpu", "bus/pinned_from_gpu", "bus/pageable_to_gpu",
                             "bus/pageable_from_gpu", "bus/pinning"};
  return names.at(static_cast<std::size_t>(link));
}

std::string name_of(const Kernel& kernel, Processor processor) {
  std::string name = name_of(processor);
  return name.append({'/', kernel.precision, '_'}).append(kernel.name);
}

}  // namespace

Curve& Models::curve(const std::string& name) {
  const std::lock_guard lock(mutex_);
  // A route's first call loads code and maps memory, and one that looks slow is not tried again.
  const bool is_route = name.starts_with("call/");
  return curves_.try_emplace(name, is_route ? suspicious_route : suspicious_task, is_route)
      .first->second;
}

double Models::prior(const Kernel& kernel, Processor processor, const Cost& cost) const {
  const std::lock_guard lock(mutex_);
  return prior_seconds(kernel, processor, hardware_.peak[processor], cost);
}

double Models::prior(Link link, double bytes) const {
  if (link == Link::pinning) return 300e-6 + bytes / 20e9;
  const bool pinned = link == Link::pinned_to_gpu || link == Link::pinned_from_gpu;
  return pinned ? 10e-6 + bytes / hardware_.pinned_bytes_per_second
                : 50e-6 + bytes / hardware_.pageable_bytes_per_second;
}

void Models::learn(Curve& learnt, double work, const Sample& sample, bool ran_alone) {
  if (frozen_) return;
  const double expected = learnt.ratio(work, calls_);
  if (ran_alone) learnt.note_error(std::abs(expected - sample.ratio) / sample.ratio);
  if (ran_alone || sample.ratio < expected || sample.ratio > expected * most_contention) {
    learnt.learn(work, sample, calls_);
    has_news_ = true;
  }
}

double Models::predict(const Kernel& kernel, Processor processor, const Cost& cost) {
  return prior(kernel, processor, cost) *
         curve(name_of(kernel, processor)).ratio(cost.work(), calls_);
}

// The loading of a kernel can inflate a short native product's only sample several times over. If
// emulation then took its place, no later sample would mend that. So there the priors must agree.
bool Models::is_contender(const Kernel& kernel, const Cost& cost) const {
  if (!kernel.is_emulated()) return true;
  constexpr double short_seconds = 1e-3;
  const Kernel native{.precision = kernel.precision,
                      .prior = {.cuda = {0.8, kernel.prior.cuda.seconds_per_step}}};
  const double seconds = prior(kernel, Processor::cuda, cost);
  return seconds > short_seconds || seconds < prior(native, Processor::cuda, cost);
}

void Models::learn(const Kernel& kernel, Processor processor, const Cost& cost, double seconds,
                   bool ran_alone) {
  learn(curve(name_of(kernel, processor)), cost.work(),
        {seconds / prior(kernel, processor, cost), seconds, cost.flops, cost.bytes}, ran_alone);
}

double Models::predict(Link link, double bytes) {
  return prior(link, bytes) * curve(name_of(link)).ratio(std::min(bytes, steady_bytes), calls_);
}

void Models::learn(Link link, double bytes, double seconds) {
  learn(curve(name_of(link)), std::min(bytes, steady_bytes),
        {seconds / prior(link, bytes), seconds, 0, bytes}, true);
}

double Models::predict(const Estimate& route) {
  if (route.name.empty()) return route.seconds;
  return route.seconds * curve("call/" + route.name + hardware_.workers).ratio(route.work, calls_);
}

void Models::learn(const Estimate& route, double seconds) {
  const double ratio = std::min(seconds / route.seconds, most_route_error);
  if (ratio > 1 / most_route_error)
    learn(curve("call/" + route.name + hardware_.workers), route.work, {ratio, seconds}, true);
}

Calibration Models::snapshot() const {
  const std::lock_guard lock(mutex_);
  Calibration all{hardware_.identity, hardware_.peak.cpu, complete_};
  for (const auto& [name, learnt] : curves_) {
    if (CurveData data = learnt.data(); !data.bins.empty()) all.curves[name] = std::move(data);
  }
  return all;
}

Calibration Models::merged_with(std::optional<Calibration> stored) const {
  const std::lock_guard lock(mutex_);
  Calibration all{hardware_.identity, hardware_.peak.cpu};
  if (stored) all = carried_over(std::move(*stored), all);
  // Another process may have stored its own probe meanwhile, which our ratios are not relative to.
  const bool same_probe =
      std::abs(all.cpu_peak.double_flops / hardware_.peak.cpu.double_flops - 1) < 0.02;
  for (const auto& [name, learnt] : curves_) {
    if (!same_probe && name.starts_with("cpu/")) continue;
    learnt.merge_into(all.curves[name]);
  }
  std::erase_if(all.curves, [](const auto& entry) { return entry.second.bins.empty(); });
  return all;
}

void Models::restore(const Calibration& calibration) {
  const Calibration usable = carried_over(calibration, snapshot());
  for (const auto& entry : usable.curves) curve(entry.first);
  const std::lock_guard lock(mutex_);
  hardware_.peak.cpu = usable.cpu_peak;
  complete_ = usable.complete;
  for (auto& [name, learnt] : curves_) {
    const auto data = usable.curves.find(name);
    learnt.restore(data != usable.curves.end() ? data->second : CurveData{});
  }
  has_news_ = false;
}

}  // namespace starling::perfmodels
