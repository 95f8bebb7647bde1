#include "perfmodels/models.hpp"

namespace starling::perfmodels {
namespace {

// Sharing a GPU slows a task, but not by this much.
constexpr double most_contention = 16;
// An estimate further off than this has a wrong task model under it, which mends by itself.
constexpr double most_route_error = 10;

std::string name_of(Link link) {
  constexpr std::array names{"bus/pinned_to_gpu", "bus/pinned_from_gpu", "bus/pageable_to_gpu",
                             "bus/pageable_from_gpu"};
  return names.at(static_cast<std::size_t>(link));
}

}  // namespace

Curve& Models::curve(const std::string& name) {
  const std::lock_guard lock(mutex_);
  return curves_[name];
}

Curve& Models::curve(const Kernel& kernel, Processor processor) {
  std::string name = name_of(processor);
  return curve(name.append({'/', kernel.precision, '_'}).append(kernel.name));
}

double Models::predict(const Kernel& kernel, Processor processor, const Cost& cost) {
  return prior_seconds(kernel, processor, hardware_.peak[processor], cost) *
         curve(kernel, processor).ratio(cost.work(), calls_);
}

void Models::learn(const Kernel& kernel, Processor processor, const Cost& cost, double seconds,
                   bool ran_alone) {
  Curve& learnt = curve(kernel, processor);
  const double ratio = seconds / prior_seconds(kernel, processor, hardware_.peak[processor], cost);
  const double expected = learnt.ratio(cost.work(), calls_);
  if (ran_alone || ratio < expected || ratio > expected * most_contention) {
    learnt.learn(cost.work(), ratio, calls_);
  }
}

double Models::prior(Link link, double bytes) const {
  const bool pinned = link == Link::pinned_to_gpu || link == Link::pinned_from_gpu;
  return pinned ? 10e-6 + bytes / hardware_.pinned_bytes_per_second
                : 50e-6 + bytes / hardware_.pageable_bytes_per_second;
}

double Models::predict(Link link, double bytes) {
  return prior(link, bytes) * curve(name_of(link)).ratio(bytes, calls_);
}

void Models::learn(Link link, double bytes, double seconds) {
  curve(name_of(link)).learn(bytes, seconds / prior(link, bytes), calls_);
}

double Models::predict(const Route& route) {
  return route.estimate * curve("call/" + route.name).ratio(route.work, calls_);
}

void Models::learn(const Route& route, double seconds) {
  const double ratio = seconds / route.estimate;
  if (ratio < most_route_error && ratio > 1 / most_route_error) {
    curve("call/" + route.name).learn(route.work, ratio, calls_);
  }
}

}  // namespace starling::perfmodels
