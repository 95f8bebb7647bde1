// The public reader: checks that the matrix suits the type and the machine, then reads it.
#include <fmt/format.h>

#include <new>

#include <starling/io.hpp>

#include "io/assemble.hpp"
#include "io/entries.hpp"
#include "io/file_name.hpp"
#include "io/foreign.hpp"
#include "io/header.hpp"
#include "io/line_reader.hpp"
#include "io/npy.hpp"
#include "io/table.hpp"
#include "runtime/basics.hpp"
#include "runtime/quota.hpp"

namespace starling {
namespace io {

struct Source {
  // The contents tell the format. The name only keeps a Matrix Market file that has lost its banner
  // from passing as a table of three columns.
  explicit Source(InputFile file) : lines(std::move(file)), name(lines.file().name()) {
    const InputFile& input = lines.file();
    if (lines.start().starts_with(npy_magic)) {
      npy = read_npy_header(lines, header);
      return;
    }
    const bool has_banner = starts_with_banner(lines.start());
    if (!has_banner) refuse_foreign(input, lines.start());
    if (has_banner || lines.start().empty() ||
        content_extension(input.member().empty() ? input.path() : input.member()) == ".mtx") {
      header = read_header(lines);
    } else {
      table = read_table(lines, header);
    }
  }

  LineReader lines;
  std::string name;
  Header header;
  std::optional<NpyLayout> npy;
  std::optional<Table> table;
  bool consumed = false;
};

namespace {

enum class Form { dense, sparse };

// In floating point, because a header can promise more than 2⁶⁴ bytes.
template <Scalar T>
double peak_bytes(const Source& source, Form form) {
  const Header& header = source.header;
  const double copies = source.table || (source.npy && !source.npy->by_columns) ? 2 : 1;
  const auto rows = static_cast<double>(header.rows);
  const auto entries = static_cast<double>(header.entries);
  const double cells = rows * static_cast<double>(header.columns);
  const double as_listed = header.sparse ? entries * sizeof(Entry<T>) : copies * cells * sizeof(T);
  const bool mirrors = header.symmetry != Symmetry::general;
  if (form == Form::dense) {
    const double image_marks = mirrors ? cells / 8 : 0;
    return header.sparse ? as_listed + cells * sizeof(T) + image_marks : as_listed;
  }

  const double expanded = mirrors ? 2 * entries : entries;
  return as_listed + expanded * (sizeof(std::int32_t) + sizeof(T)) + rows * sizeof(std::int64_t);
}

// Returns what `read` does, unless the matrix does not suit the type or the memory.
template <Scalar T, class Read>
auto read_once(Source& source, Form form, Read read) {
  const Header& header = source.header;
  if (source.consumed) throw ArgumentError("MatrixMarketReader: the file has been read already");
  if (header.complex && !is_complex<T>) {
    source.lines.fail_file("the matrix is complex, and cannot be read into a real type");
  }
  constexpr double gibibyte = 1 << 30;
  const double needed = peak_bytes<T>(source, form);
  const auto demand = [&] {
    return fmt::format("reading {} x {} with {} entries as a {} matrix needs {:.1f} GiB",
                       header.rows, header.columns, header.entries,
                       form == Form::dense ? "dense" : "sparse", needed / gibibyte);
  };
  if (const double limit = static_cast<double>(runtime::memory_limit()); needed > limit) {
    source.lines.fail(fmt::format("{}; memory holds {:.1f} GiB", demand(), limit / gibibyte));
  }
  source.consumed = true;
  try {
    return read(source);
  } catch (const std::bad_alloc&) {
    // The limit does not count what the process holds already.
    source.lines.fail_file(demand() + "; too little memory is free");
  }
}

template <Scalar T>
DenseData<T> dense_from_file(Source& source) {
  LineReader& lines = source.lines;
  const Header& header = source.header;
  if (source.npy) return read_npy<T>(lines, header, *source.npy);
  if (source.table) return dense_from_table<T>(lines, header, *std::exchange(source.table, {}));
  if (!header.sparse) return dense_from_array(header, read_array<T>(lines, header));
  return dense_from_coordinates(lines, header, read_coordinates<T>(lines, header));
}

template <Scalar T>
SparseData<T> sparse_from_file(Source& source) {
  if (!source.header.sparse) return sparse_from_dense(dense_from_file<T>(source));
  return sparse_from_coordinates(source.lines, source.header,
                                 read_coordinates<T>(source.lines, source.header));
}

}  // namespace
}  // namespace io

MatrixMarketReader::MatrixMarketReader(const std::filesystem::path& path)
    : source_(std::make_unique<io::Source>(io::InputFile(path))) {}
MatrixMarketReader::MatrixMarketReader(std::unique_ptr<io::Source> source)
    : source_(std::move(source)) {}
MatrixMarketReader::MatrixMarketReader(MatrixMarketReader&&) noexcept = default;
MatrixMarketReader& MatrixMarketReader::operator=(MatrixMarketReader&&) noexcept = default;
MatrixMarketReader::~MatrixMarketReader() = default;

const MatrixMarketInfo& MatrixMarketReader::info() const noexcept { return source_->header; }
const std::string& MatrixMarketReader::name() const noexcept { return source_->name; }

std::optional<MatrixMarketReader> MatrixMarketReader::right_hand_side() const {
  std::optional<io::InputFile> file = source_->lines.file().right_hand_side();
  if (!file) return std::nullopt;
  return MatrixMarketReader(std::make_unique<io::Source>(std::move(*file)));
}

template <Scalar T>
DenseData<T> MatrixMarketReader::read_dense() {
  return io::read_once<T>(*source_, io::Form::dense, io::dense_from_file<T>);
}

template <Scalar T>
SparseData<T> MatrixMarketReader::read_sparse() {
  return io::read_once<T>(*source_, io::Form::sparse, io::sparse_from_file<T>);
}

#define INSTANTIATE(T)                                    \
  template DenseData<T> MatrixMarketReader::read_dense(); \
  template SparseData<T> MatrixMarketReader::read_sparse();
STARLING_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace starling
