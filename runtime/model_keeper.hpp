// Carries the models from one run of a program to the next, as `STARPU_CALIBRATE` directs.
#pragma once

#include "perfmodels/models.hpp"
#include "perfmodels/store.hpp"

namespace starling::runtime {

/// The values of `STARPU_CALIBRATE`, and its absence.
enum class Learning { usual = -1, frozen = 0, for_starpu_too = 1, from_nothing = 2 };

class ModelKeeper {
 public:
  /// Loads the store, over the curves that ship for this GPU.
  ModelKeeper(const perfmodels::Hardware& hardware, Learning learning);

  perfmodels::Models& models() { return models_; }
  [[nodiscard]] const perfmodels::Store& store() const { return store_; }

  /// Adds what has been learnt to the store. A store that cannot be written is no reason to fail.
  void save_news() noexcept;
  /// Makes `calibration` both the running models and the stored ones.
  void replace(const perfmodels::Calibration& calibration);
  /// As `replace`, with what the store holds of the curves that `other` cannot supply.
  void import(const perfmodels::Calibration& other);
  /// For a process whose timings are not typical of the machine.
  void stop_saving() { saving_ = false; }

 private:
  perfmodels::Models models_;
  perfmodels::Store store_;
  Learning learning_;
  std::atomic<bool> saving_ = true;
};

}  // namespace starling::runtime
