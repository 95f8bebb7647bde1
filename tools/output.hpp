// What a subcommand prints: the same facts as aligned lines for people, or as JSON for programs.
#pragma once

#include <cstdio>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

#include "tools/cost.hpp"

namespace starling::tools {

using Json = nlohmann::ordered_json;

/// Of a residual or the like, or "none" for NaN.
std::string in_digits(double error);

// NOLINTNEXTLINE(bugprone-exception-escape): a null `Json` is made without throwing.
class Summary {
 public:
  /// For JSON, where a number that is not finite becomes null.
  void set(const std::string& key, Json value) { json_[key] = std::move(value); }
  /// For people.
  void line(std::string_view label, std::string_view text);
  void blank_line() { text_ += '\n'; }
  /// For both.
  void add(const Cost& cost);

  /// Prints on standard output, or on standard error where `result_file` is standard output.
  void print(bool as_json, const std::string& result_file = {}) const;

 private:
  Json json_;
  std::string text_;
};

}  // namespace starling::tools
