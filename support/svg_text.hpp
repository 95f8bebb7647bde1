// Text that stays text in SVG.
#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>

namespace starling::support {

/// For the contents of an element, and not for an attribute.
inline std::string xml_text(std::string_view text) {
  std::string result;
  for (const char c : text) {
    if (c == '<' || c == '>' || c == '&') {
      result += "&#" + std::to_string(int{c}) + ";";
    } else {
      result += c;
    }
  }
  return result;
}

/// A `text` element, whose start, middle or end lies at (x, y), as `anchor` says.
inline std::string label(double x, double y, std::string_view anchor, std::string_view text) {
  return fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\" text-anchor=\"{}\">{}</text>\n", x, y, anchor,
                     xml_text(text));
}

}  // namespace starling::support
