// Writes dense matrices. Text has the shortest digits that read back to the same bits.
#include <fmt/format.h>

#include <array>
#include <charconv>
#include <cmath>
#include <string>

#include <starling/io.hpp>

#include "io/file_name.hpp"
#include "io/npy.hpp"
#include "io/output_file.hpp"
#include "runtime/basics.hpp"

namespace starling {
namespace {

template <class R>
void append(std::string& text, R number) {
  std::array<char, 32> digits;  // The longest double takes 24.
  text.append(digits.data(),
              std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr);
}

template <Scalar T>
void check_view(const char* call, View<const T> a) {
  if (a.rows < 0 || a.columns < 0) {
    throw ArgumentError(fmt::format("{}: a is {} x {}", call, a.rows, a.columns));
  }
  if (a.ld < a.rows) {
    throw ArgumentError(fmt::format("{}: a.ld = {} is less than its {} rows", call, a.ld, a.rows));
  }
  if (a.data == nullptr && a.rows > 0 && a.columns > 0) {
    throw ArgumentError(fmt::format("{}: a.data is null", call));
  }
}

// After `bytes`, come those that `add(bytes, outer, inner)` appends for each pair of indices.
template <class Add>
void write_entries(const std::filesystem::path& path, std::string bytes, Index outer_count,
                   Index inner_count, Add add) {
  constexpr std::size_t bytes_per_write = std::size_t{1} << 18;
  io::OutputFile file(path);
  for (Index outer = 0; outer < outer_count && inner_count > 0; ++outer) {
    for (Index inner = 0; inner < inner_count; ++inner) {
      add(bytes, outer, inner);
      if (bytes.size() >= bytes_per_write) {
        file.write(bytes);
        bytes.clear();
      }
    }
  }
  file.write(bytes);
  file.commit();
}

// A complex entry is 1+2j, which NumPy, MATLAB and Excel all read.
template <Scalar T>
void write_table(const std::filesystem::path& path, View<const T> a, char separator) {
  write_entries(path, "", a.rows, a.columns, [&](std::string& text, Index i, Index j) {
    append(text, std::real(a(i, j)));
    if constexpr (is_complex<T>) {
      if (!std::signbit(a(i, j).imag())) text += '+';
      append(text, a(i, j).imag());
      text += 'j';
    }
    text += j + 1 < a.columns ? separator : '\n';
  });
}

template <Scalar T>
void write_npy(const std::filesystem::path& path, View<const T> a) {
  write_entries(path, io::npy_header(a.rows, a.columns, is_complex<T>, sizeof(T)), a.columns,
                a.rows, [&](std::string& bytes, Index j, Index i) {
                  bytes.append(reinterpret_cast<const char*>(&a(i, j)), sizeof(T));
                });
}

}  // namespace

template <Scalar T>
void write_matrix_market(const std::filesystem::path& path, View<const T> a) {
  check_view("write_matrix_market", a);
  const std::string header = fmt::format("%%MatrixMarket matrix array {} general\n{} {}\n",
                                         is_complex<T> ? "complex" : "real", a.rows, a.columns);
  write_entries(path, header, a.columns, a.rows, [&](std::string& text, Index j, Index i) {
    append(text, std::real(a(i, j)));
    if constexpr (is_complex<T>) {
      text += ' ';
      append(text, a(i, j).imag());
    }
    text += '\n';
  });
}

template <Scalar T>
void write_matrix(const std::filesystem::path& path, View<const T> a) {
  check_view("write_matrix", a);
  const std::string extension = io::content_extension(path);
  if (extension == ".csv") return write_table(path, a, ',');
  if (extension == ".tsv") return write_table(path, a, '\t');
  if (extension == ".txt") return write_table(path, a, ' ');
  if (extension == ".npy") return write_npy(path, a);
  write_matrix_market<T>(path, a);
}

#define INSTANTIATE(T)                                                            \
  template void write_matrix_market(const std::filesystem::path&, View<const T>); \
  template void write_matrix(const std::filesystem::path&, View<const T>);
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

void check_writable(const std::filesystem::path& path) { support::AtomicFile::probe(path); }

void remove_unfinished_files() noexcept { support::AtomicFile::remove_unfinished(); }

}  // namespace starling
