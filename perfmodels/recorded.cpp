#include "perfmodels/recorded.hpp"

#include "perfmodels/format.hpp"
#include "perfmodels/store.hpp"

namespace starling::perfmodels {

std::map<std::string, CurveData> recorded_curves(const std::string& gpu) {
  for (const Recording& recording : recordings()) {
    if (recording.gpu != gpu) continue;
    auto curves = from_text(recording.text).curves;
    // The others depend on the host that the card was in.
    std::erase_if(curves, [](const auto& curve) { return !curve.first.starts_with("cuda/"); });
    return curves;
  }
  return {};
}

}  // namespace starling::perfmodels
