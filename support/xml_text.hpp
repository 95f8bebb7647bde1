// Text that stays text in SVG.
#pragma once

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

}  // namespace starling::support
