// A libFuzzer target: any bytes give a `FileError`, or the same matrix in dense and in sparse form.
// The build compiles it but does not link it. To run it, from the repository's root:
//
//   clang++ -std=c++20 -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all
//     -I. -Iinclude tests/io/fuzz_reader.cpp
//     io/{fields,header,line_reader,output_file,read,write}.cpp
//     runtime/quota.cpp -lz -lfmt -o fuzz_reader
//   ./fuzz_reader -max_total_time=60 FOLDER_OF_SMALL_FILES
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <string>

#include <starling/io.hpp>

namespace {

using starling::Index;

void require(bool condition) {
  if (!condition) std::abort();
}

template <class T>
void read_both_ways(const std::string& path) {
  const auto sparse = starling::read_sparse<T>(path);
  auto dense = starling::read_dense<T>(path);
  for (Index i = 0; i < sparse.rows; ++i) {
    for (Index k = sparse.row_start[i]; k < sparse.row_start[i + 1]; ++k) {
      require(k == sparse.row_start[i] || sparse.column_index[k - 1] < sparse.column_index[k]);
      T& twin = dense.view()(i, sparse.column_index[k]);
      require(twin == sparse.values[k] || std::isnan(std::real(twin)) ||
              std::isnan(std::imag(twin)));
      twin = T(0);
    }
  }
  for (const T& rest : dense.values) require(rest == T(0));
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const int descriptor = memfd_create("input", 0);
  static const std::string path = "/proc/self/fd/" + std::to_string(descriptor);
  require(ftruncate(descriptor, 0) == 0);
  require(pwrite(descriptor, data, size, 0) == static_cast<ssize_t>(size));
  try {
    const starling::MatrixMarketInfo info = starling::MatrixMarketReader(path).info();
    // Valid files can ask for more memory than the fuzzer allows itself.
    if (info.rows > 300 || info.columns > 300 || info.entries > 100'000) return 0;
    if (info.complex) {
      read_both_ways<std::complex<float>>(path);
    } else {
      read_both_ways<double>(path);
    }
  } catch (const starling::FileError&) {
    // The right answer to most inputs.
  }
  return 0;
}
