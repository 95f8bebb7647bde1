// A libFuzzer target: any bytes give a `FileError` or the same matrix, in dense and sparse form.
// The build compiles it but does not link it. To run it, from the repository's root:
//
//   clang++ -std=c++20 -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all
//     -I. -Iinclude tests/io/fuzz_reader.cpp
//     io/{cells,fields,foreign,header,input_file,line_reader,npy,read,table,unpacker}.cpp
//     runtime/quota.cpp -larchive -lz -lfmt -o fuzz_reader
//   ./fuzz_reader -max_total_time=60 -dict=tests/io/fuzz_reader.dict FOLDER_OF_SMALL_FILES
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <optional>
#include <string>

#include <starling/io.hpp>

namespace {

using starling::Index;

void require(bool condition) {
  if (!condition) std::abort();
}

// A `FileError` is the right answer to most inputs.
template <class Read>
auto unless_refused(Read read) -> std::optional<decltype(read())> {
  try {
    return read();
  } catch (const starling::FileError&) {
    return std::nullopt;
  }
}

template <class T>
void require_same(const starling::SparseData<T>& sparse, starling::DenseData<T> dense) {
  for (Index i = 0; i < sparse.rows; ++i) {
    for (Index k = sparse.row_start[i]; k < sparse.row_start[i + 1]; ++k) {
      require(k == sparse.row_start[i] || sparse.column_index[k - 1] < sparse.column_index[k]);
      require(sparse.column_index[k] >= 0 && sparse.column_index[k] < sparse.columns);
      T& twin = dense.view()(i, sparse.column_index[k]);
      require(twin == sparse.values[k] || std::isnan(std::real(twin)) ||
              std::isnan(std::imag(twin)));
      twin = T(0);
    }
  }
  for (const T& rest : dense.values) require(rest == T(0));
}

template <class T>
void read_both_ways(starling::MatrixMarketReader& reader, const std::string& path) {
  const auto sparse = unless_refused([&] { return reader.read_sparse<T>(); });
  // Valid files can ask for more memory than the fuzzer allows itself.
  if (reader.info().rows * reader.info().columns > 100'000) return;
  const auto dense = unless_refused([&] { return starling::read_dense<T>(path); });
  require(sparse.has_value() == dense.has_value());
  if (sparse && dense) require_same(*sparse, *dense);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const int descriptor = memfd_create("input", 0);
  static const std::string path = "/proc/self/fd/" + std::to_string(descriptor);
  require(ftruncate(descriptor, 0) == 0);
  require(pwrite(descriptor, data, size, 0) == static_cast<ssize_t>(size));
  auto reader = unless_refused([] { return starling::MatrixMarketReader(path); });
  if (!reader || reader->info().rows > 10'000 || reader->info().entries > 100'000) return 0;
  if (reader->info().complex) {
    read_both_ways<std::complex<float>>(*reader, path);
  } else {
    read_both_ways<double>(*reader, path);
  }
  return 0;
}
