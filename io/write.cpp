// Writes a Matrix Market array, with the shortest digits that read back to the same bits.
#include <fmt/core.h>

#include <array>
#include <charconv>
#include <string>

#include <starling/io.hpp>

#include "io/output_file.hpp"

namespace starling {
namespace {

template <class R>
void append(std::string& text, R number, char separator) {
  std::array<char, 32> digits;  // The longest double takes 24.
  text.append(digits.data(),
              std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr);
  text += separator;
}

template <Scalar T>
void check_view(View<const T> a) {
  if (a.rows < 0 || a.columns < 0) {
    throw ArgumentError(fmt::format("write_matrix_market: a is {} x {}", a.rows, a.columns));
  }
  if (a.ld < a.rows) {
    throw ArgumentError(
        fmt::format("write_matrix_market: a.ld = {} is less than its {} rows", a.ld, a.rows));
  }
  if (a.data == nullptr && a.rows > 0 && a.columns > 0) {
    throw ArgumentError("write_matrix_market: a.data is null");
  }
}

}  // namespace

template <Scalar T>
void write_matrix_market(const std::filesystem::path& path, View<const T> a) {
  constexpr std::size_t bytes_per_write = std::size_t{1} << 18;

  check_view(a);
  io::OutputFile file(path);
  std::string text = fmt::format("%%MatrixMarket matrix array {} general\n{} {}\n",
                                 is_complex<T> ? "complex" : "real", a.rows, a.columns);
  for (Index j = 0; j < a.columns && a.rows > 0; ++j) {
    for (Index i = 0; i < a.rows; ++i) {
      if constexpr (is_complex<T>) {
        append(text, a(i, j).real(), ' ');
        append(text, a(i, j).imag(), '\n');
      } else {
        append(text, a(i, j), '\n');
      }
      if (text.size() >= bytes_per_write) {
        file.write(text);
        text.clear();
      }
    }
  }
  file.write(text);
  file.commit();
}

template void write_matrix_market(const std::filesystem::path&, View<const float>);
template void write_matrix_market(const std::filesystem::path&, View<const double>);
template void write_matrix_market(const std::filesystem::path&, View<const std::complex<float>>);
template void write_matrix_market(const std::filesystem::path&, View<const std::complex<double>>);

void check_writable(const std::filesystem::path& path) { io::OutputFile::probe(path); }

}  // namespace starling
