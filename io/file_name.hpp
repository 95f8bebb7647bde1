// What the name of a file says of its contents.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace starling::io {

/// Not `std::tolower`, which follows the locale: in Turkish, I is not the capital of i.
inline std::string lower_case(std::string_view word) {
  std::string result(word);
  for (char& c : result) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return result;
}

/// In lower case, and ".csv" for "a.csv.gz".
inline std::string content_extension(const std::filesystem::path& path) {
  const std::string last = lower_case(path.extension().string());
  const bool is_compressed = last == ".gz" || last == ".bz2" || last == ".xz" || last == ".zst";
  return is_compressed ? content_extension(path.stem()) : last;
}

}  // namespace starling::io
