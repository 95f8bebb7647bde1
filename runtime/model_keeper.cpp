#include "runtime/model_keeper.hpp"

#include "perfmodels/carry_over.hpp"

namespace starling::runtime {

using perfmodels::Calibration;
using perfmodels::Store;

ModelKeeper::ModelKeeper(const perfmodels::Hardware& hardware, Learning learning)
    : models_(hardware), store_(Store::default_folder(), hardware.identity), learning_(learning) {
  if (learning == Learning::from_nothing) return;
  Calibration known = store_.load().value_or(models_.snapshot());
  if (!known.complete) {
    for (auto& [name, recorded] : perfmodels::recorded_curves(hardware.identity.gpu)) {
      known.curves[name].bins.merge(recorded.bins);
    }
  }
  models_.restore(known);
  models_.set_frozen(learning == Learning::frozen);
}

void ModelKeeper::save_news() noexcept {
  if (!saving_ || !models_.has_news()) return;
  try {
    store_.update([&](std::optional<Calibration> stored) {
      if (learning_ == Learning::from_nothing) stored.reset();
      return models_.merged_with(std::move(stored));
    });
    if (learning_ != Learning::usual) store_.write_for_starpu(store_.load().value());
  } catch (const std::exception&) {
    saving_ = false;
  }
}

void ModelKeeper::replace(const Calibration& calibration) {
  models_.restore(calibration);
  store_.update([&](const std::optional<Calibration>& /*old*/) { return calibration; });
  store_.write_for_starpu(calibration);
}

void ModelKeeper::import(const Calibration& other) {
  Calibration merged;
  store_.update([&](std::optional<Calibration> stored) {
    return merged = carried_over(other, models_.merged_with(std::move(stored)));
  });
  models_.restore(merged);
  store_.write_for_starpu(merged);
}

}  // namespace starling::runtime
