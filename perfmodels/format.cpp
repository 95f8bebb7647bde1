#include "perfmodels/format.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <span>

#include <nlohmann/json.hpp>

namespace starling::perfmodels {
namespace {

using Json = nlohmann::json;

struct Range {
  double least;
  double most;

  [[nodiscard]] bool holds(double value) const { return value >= least && value <= most; }
};

// Wider than any machine needs, yet no cost made from them can overflow or vanish.
constexpr Range ratios{1e-12, 1e12};
constexpr Range rates{1, 1e24};
constexpr Range durations{0, 1e12};
constexpr Range amounts{0, 1e36};
constexpr Range relative_errors{-1e36, 1e36};
constexpr Range bin_numbers{0, 100};

std::string digits(double value) {
  std::array<char, 32> text{};
  // Unlike printf, this ignores the locale.
  const auto written =
      std::to_chars(text.data(), text.data() + text.size(), value, std::chars_format::general, 6);
  return {text.data(), written.ptr};
}

double checked(double value, Range range, std::string_view what) {
  if (range.holds(value)) return value;
  throw Error(std::string(what) + " is " + digits(value) + ", not between " + digits(range.least) +
              " and " + digits(range.most));
}

std::string literal(const std::string& text) {
  return Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string joined(std::span<const std::string> items, std::string_view separator = ",") {
  std::string text;
  for (const std::string& item : items) {
    if (!text.empty()) text += separator;
    text += item;
  }
  return text;
}

std::string latest(std::span<const std::string> items, std::size_t most) {
  return '[' + joined(items.last(std::min(items.size(), most))) + ']';
}

bool storable(const Sample& sample) {
  return ratios.holds(sample.ratio) && durations.holds(sample.seconds) &&
         amounts.holds(sample.flops) && amounts.holds(sample.bytes);
}

std::string curve_text(const CurveData& curve) {
  std::vector<std::string> bins;
  for (const auto& [bin, samples] : curve.bins) {
    std::vector<std::string> rows;
    for (const Sample& sample : samples) {
      if (!storable(sample)) continue;
      rows.push_back('[' + digits(sample.ratio) + ',' + digits(sample.seconds) + ',' +
                     digits(sample.flops) + ',' + digits(sample.bytes) + ']');
    }
    if (rows.empty() || !bin_numbers.holds(bin)) continue;
    bins.push_back('"' + std::to_string(bin) + "\":" + latest(rows, CurveData::most_samples));
  }
  std::vector<std::string> errors;
  for (const double error : curve.errors) {
    if (relative_errors.holds(error)) errors.push_back(digits(error));
  }
  return "{\"bins\":{" + joined(bins) + "},\"errors\":" + latest(errors, CurveData::most_errors) +
         '}';
}

std::string peak_text(const Peak& peak) {
  const auto field = [](const std::string& name, double value, Range range) {
    return literal(name) + ": " + digits(checked(value, range, name));
  };
  const std::array fields{field("single_flops", peak.single_flops, rates),
                          field("double_flops", peak.double_flops, rates),
                          field("bytes_per_second", peak.bytes_per_second, rates),
                          field("latency", peak.latency, durations)};
  return '{' + joined(fields, ", ") + '}';
}

const Json& member(const Json& object, const std::string& name) {
  const auto found = object.find(name);
  if (found == object.end()) throw Error(literal(name) + " is missing");
  return *found;
}

const Json& member(const Json& object, const std::string& name, Json::value_t type) {
  const Json& value = member(object, name);
  if (value.type() == type) return value;
  throw Error(literal(name) + " must be of type " + Json(type).type_name());
}

double number(const Json& value, Range range, std::string_view what) {
  if (!value.is_number()) throw Error(std::string(what) + " must be a number");
  return checked(value.get<double>(), range, what);
}

void check_version(const Json& root) {
  const Json& version = member(root, "format");
  if (version.is_number() && version.get<double>() > format_version) {
    throw LaterFormat("format " + version.dump() + " is from a later release of Starling");
  }
  if (version != format_version) throw Error("\"format\" is not a known version");
}

Identity read_identity(const Json& object) {
  const auto field = [&](const std::string& name) {
    return member(object, name, Json::value_t::string).get<std::string>();
  };
  return {field("cpu"), field("blas"), field("gpu"), field("cuda_libraries")};
}

Peak read_peak(const Json& object) {
  const auto field = [&](const std::string& name, Range range) {
    return number(member(object, name), range, name);
  };
  return {field("single_flops", rates), field("double_flops", rates),
          field("bytes_per_second", rates), field("latency", durations)};
}

int read_bin_number(const std::string& key) {
  int bin = -1;
  std::from_chars(key.data(), key.data() + key.size(), bin);
  // One spelling for each number, so that two keys cannot share a bin.
  if (bin_numbers.holds(bin) && key == std::to_string(bin)) return bin;
  throw Error("bin " + literal(key) + " is not a whole number from 0 to 100");
}

std::vector<Sample> read_samples(const Json& rows) {
  if (!rows.is_array() || rows.empty() || rows.size() > CurveData::most_samples) {
    throw Error("a bin must list 1 to " + std::to_string(CurveData::most_samples) + " samples");
  }
  std::vector<Sample> samples;
  samples.reserve(rows.size());
  for (const Json& row : rows) {
    if (!row.is_array() || row.size() != 4) {
      throw Error("a sample must be [ratio, seconds, flops, bytes]");
    }
    samples.push_back({number(row[0], ratios, "ratio"), number(row[1], durations, "seconds"),
                       number(row[2], amounts, "flops"), number(row[3], amounts, "bytes")});
  }
  return samples;
}

CurveData read_curve(const std::string& name, const Json& object) try {
  CurveData curve;
  for (const auto& bin : member(object, "bins", Json::value_t::object).items()) {
    curve.bins[read_bin_number(bin.key())] = read_samples(bin.value());
  }
  const Json& errors = member(object, "errors", Json::value_t::array);
  if (errors.size() > CurveData::most_errors) {
    throw Error("more than " + std::to_string(CurveData::most_errors) + " errors are listed");
  }
  for (const Json& error : errors) curve.errors.push_back(number(error, relative_errors, "error"));
  return curve;
} catch (const Error& error) {
  throw Error("curve " + literal(name) + ": " + error.what());
}

}  // namespace

std::string to_text(const Identity& identity) {
  return "{\"cpu\": " + literal(identity.cpu) + ", \"blas\": " + literal(identity.blas) +
         ", \"gpu\": " + literal(identity.gpu) +
         ", \"cuda_libraries\": " + literal(identity.cuda_libraries) + '}';
}

std::string to_text(const Calibration& calibration) {
  std::vector<std::string> curves;
  curves.reserve(calibration.curves.size());
  for (const auto& [name, curve] : calibration.curves) {
    curves.push_back("\n    " + literal(name) + ": " + curve_text(curve));
  }
  const std::array fields{"\"format\": " + std::to_string(format_version),
                          "\"identity\": " + to_text(calibration.identity),
                          "\"cpu_peak\": " + peak_text(calibration.cpu_peak),
                          std::string("\"complete\": ") + (calibration.complete ? "true" : "false"),
                          "\"curves\": {" + joined(curves) + "\n  }"};
  return "{\n  " + joined(fields, ",\n  ") + "\n}\n";
}

Calibration from_text(std::string_view text) try {
  const Json root = Json::parse(text);
  check_version(root);
  Calibration calibration;
  calibration.identity = read_identity(member(root, "identity", Json::value_t::object));
  calibration.cpu_peak = read_peak(member(root, "cpu_peak", Json::value_t::object));
  calibration.complete = member(root, "complete", Json::value_t::boolean).get<bool>();
  for (const auto& curve : member(root, "curves", Json::value_t::object).items()) {
    calibration.curves[curve.key()] = read_curve(curve.key(), curve.value());
  }
  return calibration;
} catch (const Json::exception& error) {
  throw Error(std::string("not valid JSON: ") + error.what());
}

}  // namespace starling::perfmodels
