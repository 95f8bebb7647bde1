// Matrices in files: Matrix Market, tables of text and NumPy's .npy, which may be compressed or in
// an archive. Nothing here starts the runtime or depends on the locale.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <starling/sparse.hpp>

namespace starling {

namespace io {
struct Source;
}

/// A file cannot be read or written. The message is "file:line: cause", or "file: cause" where no
/// one line is at fault. It counts rows and columns from 1, as the file does.
class STARLING_API FileError : public Error {
 public:
  using Error::Error;
};

/// A dense matrix that owns its entries.
template <Scalar T>
struct DenseData {
  Index rows = 0;
  Index columns = 0;
  std::vector<T> values;  ///< Column after column.

  [[nodiscard]] View<T> view() & { return starling::view(values, rows, columns); }
  [[nodiscard]] View<const T> view() const& { return starling::view(values, rows, columns); }
  void view() const&& = delete;  ///< It would outlive the entries.
};

/// A matrix in compressed rows that owns its entries. As read, indices count from 0 and the columns
/// of each row strictly increase.
template <Scalar T>
struct SparseData {
  Index rows = 0;
  Index columns = 0;
  std::vector<std::int64_t> row_start = {0};
  std::vector<std::int32_t> column_index;
  std::vector<T> values;

  [[nodiscard]] CsrView<T> view() const& {
    return csr(rows, columns, row_start, column_index, values);
  }
  void view() const&& = delete;  ///< It would outlive the entries.
};

/// How a file stores its matrix. All but `general` list one triangle.
enum class Symmetry : std::int64_t { general, symmetric, skew_symmetric, hermitian };

/// What the header of a file says. A table or a .npy file counts as a general array. Later releases
/// may add members at the end.
struct MatrixMarketInfo {
  Index rows = 0;
  Index columns = 0;
  Index entries = 0;    ///< Those that the file lists, before a triangle is mirrored.
  bool sparse = false;  ///< The format is "coordinate", and not "array".
  bool complex = false;
  Symmetry symmetry = Symmetry::general;
};

/// An open file, for those who choose a type from its header. It is read once, so it may be a pipe.
///
/// Either call reads every format, mirrors a stored triangle and adds up entries in the same
/// place. They throw `FileError` for a malformed file, a complex file and a real `T`, a value that
/// overflows `T`, and a matrix that memory cannot hold. A second read throws `ArgumentError`.
class STARLING_API MatrixMarketReader {
 public:
  /// Reads the header, or all of a table. Of an archive it opens NAME/NAME.mtx, as the SuiteSparse
  /// collection has it, or else the only matrix.
  explicit MatrixMarketReader(const std::filesystem::path& path);

  MatrixMarketReader(MatrixMarketReader&&) noexcept;
  MatrixMarketReader& operator=(MatrixMarketReader&&) noexcept;
  MatrixMarketReader(const MatrixMarketReader&) = delete;
  MatrixMarketReader& operator=(const MatrixMarketReader&) = delete;
  ~MatrixMarketReader();

  [[nodiscard]] const MatrixMarketInfo& info() const noexcept;
  /// As in messages: the path, and then any member of an archive in brackets.
  [[nodiscard]] const std::string& name() const noexcept;
  /// Opens NAME_b.mtx, if this is NAME.mtx in an archive that holds both.
  [[nodiscard]] std::optional<MatrixMarketReader> right_hand_side() const;

  template <Scalar T>
  [[nodiscard]] DenseData<T> read_dense();
  /// Keeps the zeros that a coordinate file lists, and drops those of an array.
  template <Scalar T>
  [[nodiscard]] SparseData<T> read_sparse();

 private:
  explicit MatrixMarketReader(std::unique_ptr<io::Source> source);

  std::unique_ptr<io::Source> source_;
};

template <Scalar T>
[[nodiscard]] DenseData<T> read_dense(const std::filesystem::path& path) {
  return MatrixMarketReader(path).read_dense<T>();
}

template <Scalar T>
[[nodiscard]] SparseData<T> read_sparse(const std::filesystem::path& path) {
  return MatrixMarketReader(path).read_sparse<T>();
}

/// Writes `a`, which the host can read, as an array that reads back exactly; gzipped if `path` ends
/// in ".gz". A file is replaced whole or not at all, and a symbolic link to it is kept. A device, a
/// pipe or a name such as /dev/stdout is written to in place.
template <Scalar T>
STARLING_API void write_matrix_market(const std::filesystem::path& path, View<const T> a);

template <Scalar T>
void write_matrix_market(const std::filesystem::path& path, View<T> a) {
  write_matrix_market<T>(path, View<const T>(a));
}

/// The same, in the format that `path` ends in, before any ".gz": a table for ".csv", ".tsv" and
/// ".txt", NumPy's for ".npy", and Matrix Market for all else.
template <Scalar T>
STARLING_API void write_matrix(const std::filesystem::path& path, View<const T> a);

template <Scalar T>
void write_matrix(const std::filesystem::path& path, View<T> a) {
  write_matrix<T>(path, View<const T>(a));
}

/// Throws the `FileError` that opening `path` for writing would, and changes nothing.
/// Call it before a long computation.
STARLING_API void check_writable(const std::filesystem::path& path);

/// Removes the temporary files of the matrices and traces that are being written. It is safe in a
/// signal handler, and meant for one that then ends the process.
STARLING_API void remove_unfinished_files() noexcept;

}  // namespace starling
