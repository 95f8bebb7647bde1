#include "perfmodels/curve.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>

namespace starling::perfmodels {
namespace {

// A sample this far from the prediction is a spike or a change, not noise.
constexpr double shock = 3;
// A change this large discredits the restored bins too.
constexpr double upheaval = 20;
// The share of its logarithm that a correction keeps for each doubling past the last bin. What
// slows a small task, its latency, says little of a large one.
constexpr double reach = 0.85;

double position_of(double work) { return std::min(std::log2(std::max(work, 1.0)), 100.0); }

template <class T>
void keep_latest(std::vector<T>& values, const T& value, std::size_t most) {
  if (values.size() >= most) values.erase(values.begin());
  values.push_back(value);
}

}  // namespace

void Curve::Bin::add(const Sample& sample) {
  keep_latest(recent, sample, CurveData::most_samples);
  std::array<double, CurveData::most_samples> ratios{};
  auto* const end = std::ranges::transform(recent, ratios.data(), &Sample::ratio).out;
  auto* const middle = &ratios[(recent.size() - 1) / 2];  // The lower: disturbances only add time.
  std::nth_element(ratios.data(), middle, end);
  median = *middle;
}

bool Curve::doubted(const Bin& bin, std::int64_t call) const {
  if (!bin.measured_here) return bin.median > suspicious_ || bin.median < 1 / upheaval;
  return bin.median > suspicious_ && call - last_suspicious_call_ > patience_;
}

double Curve::interpolate(double position, std::int64_t call) const {
  const auto trusted = [&](const auto& entry) { return !doubted(entry.second, call); };
  const auto split = bins_.lower_bound(static_cast<int>(std::lround(position)));
  const auto above = std::find_if(split, bins_.end(), trusted);
  const auto below = std::find_if(std::make_reverse_iterator(split), bins_.rend(), trusted);
  if (above == bins_.end()) {
    if (below == bins_.rend()) return 1;
    const double distance = std::max(position - below->first - 2, 0.0);
    return std::pow(below->second.median, std::pow(reach, distance));
  }
  if (below == bins_.rend() || above->first - position <= 0.5) return above->second.median;
  const double share = (position - below->first) / (above->first - below->first);
  return std::pow(below->second.median, 1 - share) * std::pow(above->second.median, share);
}

double Curve::ratio(double work, std::int64_t call) const {
  const std::lock_guard lock(mutex_);
  return interpolate(position_of(work), call);
}

void Curve::learn(double work, Sample sample, std::int64_t call) {
  if (!std::isfinite(sample.ratio) || sample.ratio <= 0) return;
  const double position = position_of(work);
  const auto key = static_cast<int>(std::lround(position));
  const std::lock_guard lock(mutex_);

  double expected = interpolate(position, call);
  const auto old = bins_.find(key);
  const bool is_new = old == bins_.end() || !old->second.measured_here;
  if (old != bins_.end() && doubted(old->second, call)) {
    expected = old->second.median;
    const bool confirmed = sample.ratio > expected / shock && sample.ratio < expected * shock;
    if (confirmed) patience_ = std::min(patience_ * 8, std::int64_t{1} << 20);
  }

  if (sample.ratio > expected * (is_new && doubts_first_ ? 1 : shock)) {
    const auto [earlier, is_first] = unconfirmed_.try_emplace(key, sample);
    if (is_first) return;
    if (earlier->second.ratio < sample.ratio) sample = earlier->second;
  }
  unconfirmed_.erase(key);

  const double surprise = std::max(sample.ratio / expected, expected / sample.ratio);
  if (surprise > upheaval) {
    std::erase_if(bins_, [](const auto& entry) { return !entry.second.measured_here; });
    upset_ = true;
  }
  Bin& bin = bins_[key];
  if (surprise > shock) bin.recent.clear();
  bin.add(sample);
  if (sample.ratio > suspicious_ / shock) last_suspicious_call_ = call;
  bin.measured_here = true;
}

void Curve::note_error(double error) {
  const std::lock_guard lock(mutex_);
  if (std::isfinite(error)) keep_latest(errors_, error, CurveData::most_errors);
}

CurveData Curve::data() const {
  const std::lock_guard lock(mutex_);
  CurveData result{.errors = errors_};
  for (const auto& [key, bin] : bins_) result.bins[key] = bin.recent;
  return result;
}

void Curve::merge_into(CurveData& stored) const {
  const std::lock_guard lock(mutex_);
  if (upset_) stored.bins.clear();
  for (const auto& [key, bin] : bins_) {
    if (!bin.measured_here) continue;
    stored.bins[key] = bin.recent;
    stored.errors = errors_;
  }
}

void Curve::restore(const CurveData& data) {
  const std::lock_guard lock(mutex_);
  bins_.clear();
  unconfirmed_.clear();
  errors_ = data.errors;
  upset_ = false;
  for (const auto& [key, samples] : data.bins) {
    for (const Sample& sample : samples) bins_[key].add(sample);
  }
}

}  // namespace starling::perfmodels
