#include "perfmodels/starpu_history.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <iomanip>
#include <locale>
#include <sstream>

namespace starling::perfmodels {
namespace {

// That of StarPU 1.4, whose tools abort on any other.
constexpr int model_version = 45;

// A symbol becomes a file's name, and StarPU takes what follows a dot for the host.
bool fits_in_symbol(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}

// Tasks in one bin differ up to twofold in work, so size and flops are means like the time.
void write_entry(std::ostream& out, int bin, const std::vector<Sample>& samples) {
  const auto count = static_cast<double>(samples.size());
  double bytes = 0;
  double flops = 0;
  double sum = 0;
  double squares = 0;
  for (const Sample& sample : samples) {
    const double microseconds = sample.seconds * 1e6;
    bytes += sample.bytes / count;
    flops += sample.flops / count;
    sum += microseconds;
    squares += microseconds * microseconds;
  }
  const double mean = sum / count;
  const double deviation = std::sqrt(std::max(squares / count - mean * mean, 0.0));
  const auto size = static_cast<std::uint64_t>(std::llround(std::min(bytes, 1e18)));
  // The hash only has to tell entries apart.
  out << std::hex << std::setfill('0') << std::setw(8) << bin << std::dec << '\t' << size << '\t'
      << flops << '\t' << mean << '\t' << deviation << '\t' << sum << '\t' << squares << '\t'
      << samples.size() << '\n';
}

void write_processor(std::ostream& out, Processor processor, const CurveData& curve) {
  out << "\n# number of devices\n1\n"
      << "# device type (CPU - 0, CUDA - 1)\n"
      << (processor == Processor::cpu ? 0 : 1) << '\n'
      << "# device id\n0\n"
      << "# number of cores\n1\n"
      << "# number of implementations\n1\n"
      << "# number of entries\n"
      << curve.bins.size() << '\n'
      << "# sumlnx\tsumlnx2\tsumlny\tsumlnxlny\talpha\tbeta\tn\tminx\tmaxx\n"
      << "0\t0\t0\t0\tnan\tnan\t0\t0\t0\n"
      << "# a\tb\tc\nnan\tnan\tnan\n"
      << "# not multiple-regression-base\n0\n"
      << "# hash\tsize\tflops\tmean (us)\tdev (us)\tsum\tsum2\tn\n";
  // StarPU reverses the entries as it reads them.
  for (auto bin = curve.bins.rbegin(); bin != curve.bins.rend(); ++bin) {
    write_entry(out, bin->first, bin->second);
  }
}

std::string model_text(const std::map<Processor, const CurveData*>& curves) {
  std::ostringstream out;
  out.imbue(std::locale::classic());
  out << std::scientific << "# Performance Model Version\n"
      << model_version << "\n\n# number of combinations\n"
      << curves.size() << '\n';
  for (const auto& [processor, curve] : curves) write_processor(out, processor, *curve);
  return out.str();
}

std::string host_name() {
  const char* const forced = std::getenv("STARPU_HOSTNAME");
  if (forced != nullptr && *forced != '\0') return forced;
  std::array<char, 256> buffer{};
  gethostname(buffer.data(), buffer.size() - 1);
  const std::string name = buffer.data();
  return name.substr(0, name.find('.'));
}

}  // namespace

std::map<std::string, std::string> history_models(const Calibration& calibration) {
  std::map<std::string, std::map<Processor, const CurveData*>> codelets;
  for (const Processor processor : processors) {
    const std::string prefix = std::string(name_of(processor)) + '/';
    for (const auto& [name, curve] : calibration.curves) {
      if (!name.starts_with(prefix) || curve.bins.empty()) continue;
      const std::string symbol = "starling_" + name.substr(prefix.size());
      if (std::all_of(symbol.begin(), symbol.end(), fits_in_symbol)) {
        codelets[symbol][processor] = &curve;
      }
    }
  }
  std::map<std::string, std::string> models;
  for (const auto& [symbol, curves] : codelets) models[symbol] = model_text(curves);
  return models;
}

std::filesystem::path history_path(const std::string& symbol) {
  return "codelets/" + std::to_string(model_version) + '/' + symbol + '.' + host_name();
}

}  // namespace starling::perfmodels
