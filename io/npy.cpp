#include "io/npy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <limits>

#include "io/array_data.hpp"
#include "io/fields.hpp"
#include "runtime/basics.hpp"

namespace starling::io {
namespace {

static_assert(std::endian::native == std::endian::little);

// Only an integer beyond 2⁵³ is rounded here.
template <class Stored>
void widen(const char* bytes, std::size_t count, double* numbers) {
  for (std::size_t k = 0; k < count; ++k) {
    Stored number{};
    std::memcpy(&number, bytes + k * sizeof number, sizeof number);
    numbers[k] = static_cast<double>(number);
  }
}

struct NpyType {
  std::string_view code;
  std::size_t part_bytes;  ///< A complex number has two parts.
  void (*convert)(const char*, std::size_t, double*);
};

template <class Stored>
constexpr NpyType npy_type(std::string_view code) {
  return {code, sizeof(Stored), widen<Stored>};
}

constexpr std::array npy_types = {
    npy_type<float>("f4"),         npy_type<double>("f8"),        npy_type<float>("c8"),
    npy_type<double>("c16"),       npy_type<std::int8_t>("i1"),   npy_type<std::int16_t>("i2"),
    npy_type<std::int32_t>("i4"),  npy_type<std::int64_t>("i8"),  npy_type<std::uint8_t>("u1"),
    npy_type<std::uint16_t>("u2"), npy_type<std::uint32_t>("u4"), npy_type<std::uint64_t>("u8"),
    npy_type<std::uint8_t>("b1")};

[[noreturn]] void refuse_npy_header(const LineReader& file) {
  file.fail_file("the header of this .npy file is damaged");
}

std::string take_bytes(LineReader& file, std::size_t size) {
  std::string bytes(size, '\0');
  if (file.read_bytes(bytes.data(), size) != size) refuse_npy_header(file);
  return bytes;
}

// Without its blanks, and with one kind of quote.
std::string read_dictionary(LineReader& file) {
  constexpr std::uint32_t longest = 1 << 20;
  const char version = take_bytes(file, npy_magic.size() + 2)[npy_magic.size()];
  const std::string length = take_bytes(file, version == 1 ? 2 : 4);
  std::uint32_t size = 0;
  std::memcpy(&size, length.data(), length.size());
  if (version < 1 || version > 3 || size > longest) refuse_npy_header(file);
  std::string dictionary = take_bytes(file, size);
  std::erase(dictionary, ' ');
  std::replace(dictionary.begin(), dictionary.end(), '"', '\'');
  return dictionary;
}

// From the key's value to the end of the dictionary.
std::string_view value_of(const LineReader& file, std::string_view dictionary,
                          std::string_view key) {
  const std::size_t at = dictionary.find(key);
  if (at == std::string_view::npos) refuse_npy_header(file);
  return dictionary.substr(at + key.size());
}

std::vector<Index> read_shape(const LineReader& file, std::string_view text) {
  constexpr Index most = std::numeric_limits<std::int32_t>::max();
  std::vector<Index> shape;
  while (!text.starts_with(')')) {
    Index extent = 0;
    const auto [next, error] = std::from_chars(text.data(), text.data() + text.size(), extent);
    if (error != std::errc{} || extent < 0) refuse_npy_header(file);
    if (extent > most) file.fail_file(fmt::format("a size is {}; the limit is {}", extent, most));
    shape.push_back(extent);
    text.remove_prefix(next - text.data());
    if (text.starts_with('L')) text.remove_prefix(1);  // Python 2's long integers.
    if (text.starts_with(',')) text.remove_prefix(1);
  }
  return shape;
}

}  // namespace

NpyLayout read_npy_header(LineReader& file, Header& header) {
  const std::string dictionary = read_dictionary(file);
  std::string_view code = value_of(file, dictionary, "'descr':");
  code = code.substr(0, code.find(','));
  const auto* const type = std::find_if(npy_types.begin(), npy_types.end(), [&](const auto& each) {
    return code.size() > 3 && code.substr(2, code.size() - 3) == each.code;
  });
  if (type == npy_types.end()) {
    file.fail_file(fmt::format(
        "the array has the type {}; save a dense one as float or complex, or write a sparse matrix "
        "with scipy.io.mmwrite",
        printable(code.substr(0, 48))));
  }
  const std::vector<Index> shape = read_shape(file, value_of(file, dictionary, "'shape':("));
  if (shape.size() > 2) {
    file.fail_file(fmt::format("the array has {} dimensions; a matrix has 2", shape.size()));
  }
  header.rows = shape.empty() ? 1 : shape[0];
  header.columns = shape.size() == 2 ? shape[1] : 1;
  header.entries = header.rows * header.columns;
  header.complex = type->code.starts_with('c');
  const std::string_view order = value_of(file, dictionary, "'fortran_order':");
  if (!order.starts_with("True") && !order.starts_with("False")) refuse_npy_header(file);
  return {.type = static_cast<std::size_t>(type - npy_types.begin()),
          .big_endian = code[1] == '>',
          .by_columns = order.starts_with("True") || header.rows == 1 || header.columns == 1};
}

template <Scalar T>
DenseData<T> read_npy(LineReader& file, const Header& header, const NpyLayout& layout) {
  constexpr Index batch = 4096;
  const NpyType& type = npy_types.at(layout.type);
  const Index parts = header.complex ? 2 : 1;
  std::vector<char> bytes(batch * parts * type.part_bytes);
  std::vector<double> numbers(batch * parts);
  std::vector<T> values = with_room_for<T>(header.entries);
  for (Index first = 0; first < header.entries; first += batch) {
    const Index count = std::min(batch, header.entries - first);
    const std::size_t size = count * parts * type.part_bytes;
    if (const std::size_t found = file.read_bytes(bytes.data(), size); found != size) {
      file.fail_file(fmt::format("the file ends after {} of {} entries",
                                 first + found / (parts * type.part_bytes), header.entries));
    }
    for (std::size_t at = 0; layout.big_endian && at < size; at += type.part_bytes) {
      std::reverse(bytes.data() + at, bytes.data() + at + type.part_bytes);
    }
    type.convert(bytes.data(), count * parts, numbers.data());
    for (Index k = 0; k < count; ++k) {
      const double imaginary = header.complex ? numbers[2 * k + 1] : 0;
      values.push_back(rounded_entry<T>(file, numbers[parts * k], imaginary, first + k));
    }
  }
  if (file.read_bytes(bytes.data(), 1) != 0) {
    file.fail_file(
        fmt::format("more entries than the {} that the header promises", header.entries));
  }
  if (layout.by_columns) return {header.rows, header.columns, std::move(values)};
  return dense_from_rows<T>(header, [&](Index k) { return values[k]; });
}

STARLING_INSTANTIATE_FUNCTION(read_npy)

std::string npy_header(Index rows, Index columns, bool complex, std::size_t entry_bytes) {
  constexpr std::size_t size = 128;  // NumPy aligns the entries to 64 bytes.
  constexpr std::size_t dictionary_size = size - npy_magic.size() - 4;
  const std::string dictionary = fmt::format(
      "{{'descr': '<{}{}', 'fortran_order': True, 'shape': ({},{}), }}", complex ? 'c' : 'f',
      entry_bytes, rows, columns == 1 ? "" : fmt::format(" {}", columns));
  const std::string version_and_size{1, 0, dictionary_size, 0};
  return fmt::format("{}{}{:<{}}\n", npy_magic, version_and_size, dictionary, dictionary_size - 1);
}

}  // namespace starling::io
