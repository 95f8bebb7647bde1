#include "perfmodels/curve.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>

namespace starling::perfmodels {
namespace {

constexpr std::size_t samples_per_bin = 5;
// A sample this far from the prediction is a spike or a change, not noise.
constexpr double shock = 3;
// A change this large discredits the restored bins too.
constexpr double upheaval = 20;
// Few healthy kernels are this much slower than their prior.
constexpr double suspicious = 12;
// Beyond the outermost bin, a correction keeps this share of its logarithm for each doubling.
constexpr double reach = 0.93;

double position_of(double work) { return std::log2(std::max(work, 1.0)); }

}  // namespace

void Curve::Bin::add(double sample) {
  if (recent.size() == samples_per_bin) recent.erase(recent.begin());
  recent.push_back(sample);
  std::vector<double> sorted = recent;
  std::sort(sorted.begin(), sorted.end());
  median = sorted[(sorted.size() - 1) / 2];  // The lower one: disturbances only ever add time.
}

bool Curve::doubted(const Bin& bin, std::int64_t call) const {
  return bin.median > suspicious && call - bin.sampled_in_call > patience_;
}

double Curve::interpolate(double position, std::int64_t call) const {
  const auto trusted = [&](const auto& entry) { return !doubted(entry.second, call); };
  const auto split = bins_.lower_bound(static_cast<int>(std::lround(position)));
  const auto above = std::find_if(split, bins_.end(), trusted);
  const auto below = std::find_if(std::make_reverse_iterator(split), bins_.rend(), trusted);
  const auto beyond = [&](const auto& entry) {
    const double distance = std::max(std::abs(position - entry.first) - 1, 0.0);
    return std::pow(entry.second.median, std::pow(reach, distance));
  };
  if (above == bins_.end()) return below == bins_.rend() ? 1 : beyond(*below);
  if (below == bins_.rend() || above->first - position <= 0.5) return beyond(*above);
  const double share = (position - below->first) / (above->first - below->first);
  return std::pow(below->second.median, 1 - share) * std::pow(above->second.median, share);
}

double Curve::ratio(double work, std::int64_t call) const {
  const std::lock_guard lock(mutex_);
  return interpolate(position_of(work), call);
}

void Curve::learn(double work, double ratio, std::int64_t call) {
  if (!std::isfinite(ratio) || ratio <= 0) return;
  const double position = position_of(work);
  const auto key = static_cast<int>(std::lround(position));
  const std::lock_guard lock(mutex_);

  double expected = interpolate(position, call);
  if (const auto old = bins_.find(key); old != bins_.end() && doubted(old->second, call)) {
    expected = old->second.median;
    if (ratio > expected / shock) patience_ = std::min(patience_ * 8, std::int64_t{1} << 20);
  }

  if (ratio > expected * shock) {
    const auto [earlier, is_first] = unconfirmed_.try_emplace(key, ratio);
    if (is_first) return;
    ratio = std::min(ratio, earlier->second);
  }
  unconfirmed_.erase(key);

  const double surprise = std::max(ratio / expected, expected / ratio);
  if (surprise > upheaval) {
    std::erase_if(bins_, [](const auto& entry) { return !entry.second.measured_here; });
  }
  Bin& bin = bins_[key];
  if (surprise > shock) bin.recent.clear();
  bin.add(ratio);
  bin.sampled_in_call = call;
  bin.measured_here = true;
}

Curve::Samples Curve::samples() const {
  const std::lock_guard lock(mutex_);
  Samples result;
  for (const auto& [key, bin] : bins_) result[key] = bin.recent;
  return result;
}

void Curve::restore(const Samples& samples) {
  const std::lock_guard lock(mutex_);
  bins_.clear();
  for (const auto& [key, ratios] : samples) {
    for (const double ratio : ratios) bins_[key].add(ratio);
  }
}

}  // namespace starling::perfmodels
