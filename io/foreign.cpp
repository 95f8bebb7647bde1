#include "io/foreign.hpp"

#include <fmt/format.h>

#include <string>

#include "io/file_name.hpp"

namespace starling::io {
namespace {

std::string for_shell(const std::string& word) {
  std::string result = "'";
  for (const char c : word) result += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return result + "'";
}

// `command` takes the name of the file as its last argument, so the name is never read as code.
[[noreturn]] void suggest(const InputFile& file, std::string_view kind, std::string_view command) {
  const bool is_packed = !file.member().empty();
  file.fail(fmt::format("this is {}; {}convert it with\n  {} {}", kind,
                        is_packed ? "unpack it, and " : "", command,
                        for_shell((is_packed ? file.member() : file.path()).string())));
}

std::string by_scipy(std::string_view matrix) {
  return fmt::format(
      "python3 -c 'import sys, numpy, scipy.io, scipy.sparse; f = sys.argv[1]; "
      "scipy.io.mmwrite(\"converted.mtx\", {})'",
      matrix);
}

// The third line starts with a code such as "RUA": the field, the symmetry and the storage.
std::string harwell_boeing_type(std::string_view start) {
  for (int line = 0; line < 2; ++line) {
    const std::size_t end = start.find('\n');
    if (end == std::string_view::npos) return {};
    start.remove_prefix(end + 1);
  }
  std::string type = lower_case(start.substr(0, 6));
  const auto has = [&](std::size_t at, std::string_view letters) {
    return letters.find(type[at]) != std::string_view::npos;
  };
  if (type.size() < 6 || !type.ends_with("   ")) return {};
  return has(0, "rcpiq") && has(1, "suhzr") && has(2, "ae") ? type.substr(0, 3) : "";
}

}  // namespace

void refuse_foreign(const InputFile& file, std::string_view start) {
  const bool is_binary = start.substr(0, 1024).find('\0') != std::string_view::npos;
  if (start.starts_with("MATLAB 7.3") || start.starts_with("# Created by Octave")) {
    file.fail(
        "this is a MATLAB or Octave workspace; load it there, and convert its matrix A with\n"
        "  dlmwrite('converted.csv', full(A), 'precision', 17)");
  }
  if (start.starts_with("MATLAB 5.0") || (is_binary && content_extension(file.path()) == ".mat")) {
    suggest(file, "a MATLAB file, whose matrix may be named A",
            by_scipy("(m := scipy.io.loadmat(f, simplify_cells=True)).get(\"Problem\", m)[\"A\"]"));
  }
  if (is_binary) file.fail("this is neither text nor a .npy file, but other binary data");
  if (const std::string type = harwell_boeing_type(start); !type.empty()) {
    // SciPy reads no stored triangles.
    suggest(file, "a Harwell-Boeing file",
            type == "rua" ? by_scipy("scipy.io.hb_read(f)")
                          : "Rscript -e 'Matrix::writeMM(Matrix::readHB(commandArgs(TRUE)), "
                            "\"converted.mtx\")'");
  }
}

void refuse_foreign_archive(const InputFile& file, const std::set<std::filesystem::path>& members) {
  if (members.contains("format.npy") && members.contains("shape.npy")) {
    suggest(file, "a sparse matrix of SciPy's", by_scipy("scipy.sparse.load_npz(f)"));
  }
  if (content_extension(file.path()) == ".npz") {
    suggest(file, "a set of NumPy arrays, whose first may be the matrix",
            by_scipy("numpy.c_[list(numpy.load(f).values())[0]]"));
  }
  if (members.contains("[Content_Types].xml") || members.contains("content.xml")) {
    file.fail("this is a spreadsheet; save it as CSV");
  }
}

}  // namespace starling::io
