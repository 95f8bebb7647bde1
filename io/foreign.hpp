// Formats that are recognised only to tell the user how to convert them.
#pragma once

#include <filesystem>
#include <set>
#include <string_view>

#include "io/input_file.hpp"

namespace starling::io {

/// Throws if the file, whose first bytes are `start`, is in such a format or is no text at all.
void refuse_foreign(const InputFile& file, std::string_view start);
/// The same for formats that are zip archives.
void refuse_foreign_archive(const InputFile& file, const std::set<std::filesystem::path>& members);

}  // namespace starling::io
