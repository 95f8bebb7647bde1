// Calibrations on disk: one versioned file for each identity.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "perfmodels/calibration.hpp"

namespace starling::perfmodels {

class Store {
 public:
  /// `STARLING_HOME`, or else "starling" in the user's cache folder. Empty if there is neither.
  static std::filesystem::path default_folder();

  Store(std::filesystem::path folder, Identity identity);

  /// These are empty if the folder is.
  [[nodiscard]] std::filesystem::path file() const;
  [[nodiscard]] std::filesystem::path starpu_folder() const;

  /// In place of a missing or damaged file, one whose identity differs only in the BLAS; see
  /// `carried_over`. Nothing if there is none, or the file is from a later release. Never throws.
  [[nodiscard]] std::optional<Calibration> load() const;

  /// Replaces the file, atomically, with what `change` makes of its present contents. Processes
  /// take turns. Throws `Error` if it cannot, and the old file is then intact.
  void update(const std::function<Calibration(std::optional<Calibration>)>& change) const;

  /// Replaces `starpu_folder()` with the codelets' samples as StarPU's history models.
  void write_for_starpu(const Calibration& calibration) const;

 private:
  std::filesystem::path folder_;
  Identity identity_;
};

/// Throws `ArgumentError`, with the file's name and the cause.
Calibration read_calibration(const std::filesystem::path& path);
/// Atomically. Throws `Error`.
void write_calibration(const std::filesystem::path& path, const Calibration& calibration);

/// The "cuda/" curves that ship with the library for this card; none for a card never measured.
std::map<std::string, CurveData> recorded_curves(const std::string& gpu);

}  // namespace starling::perfmodels
