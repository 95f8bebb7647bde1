#include "tools/inputs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <utility>

#include "tools/problem.hpp"
#include "tools/scalars.hpp"

namespace starling::tools {
namespace {

void refuse_shared_input(std::initializer_list<std::optional<std::string>> names) {
  const auto is_standard = [](const auto& name) {
    return name && input_path(*name) == input_path("-");
  };
  if (std::ranges::count_if(names, is_standard) > 1)
    throw ArgumentError("only one of the matrices can come from standard input");
}

// Before the size of the whole problem is checked, which would not tell which file is at fault.
template <class File>
void require_room_for(const File& file, bool single, bool complex) {
  const MatrixMarketInfo& info = file.info();
  with_scalar_type(single, complex, [&]<class T>(T /*type*/) {
    require_memory(stored_bytes<T>(info), fmt::format("{}: reading {} with {} entries", file.name(),
                                                      shape(info), info.entries));
    return 0;
  });
}

void check_sizes(const Files& files, const SharedFlags& flags, Index rows_of_b, const char* rule) {
  if (files.b && files.b->info().rows != rows_of_b) {
    throw ArgumentError(fmt::format("{} is {} and {} is {}: {}", files.a.name(),
                                    shape(files.a.info()), files.b->name(), shape(files.b->info()),
                                    rule));
  }
  require_room_for(files.a, flags.single(), files.complex());
  if (files.b) require_room_for(*files.b, flags.single(), files.complex());
}

}  // namespace

std::string input_path(const std::string& argument) {
  return argument == "-" ? "/dev/stdin" : argument;
}

RightSides::RightSides(MatrixMarketReader file, Index rows)
    : file_(std::move(file)), info_(file_.info()) {
  if (info_.rows == 1 && info_.columns == rows) std::swap(info_.rows, info_.columns);
}

Files open_system(const SolveArguments& arguments, const SharedFlags& flags) {
  refuse_shared_input({arguments.a, arguments.b, arguments.near_null_space});
  Files files{MatrixMarketReader(input_path(arguments.a))};
  const MatrixMarketInfo& a = files.a.info();
  if (a.rows != a.columns && arguments.method != "auto" && arguments.method != "qr") {
    throw ArgumentError(fmt::format("{} is {}: A must be square for --method {}; use qr",
                                    files.a.name(), shape(a), arguments.method));
  }
  if (arguments.b) {
    files.b.emplace(MatrixMarketReader(input_path(*arguments.b)), a.rows);
  } else if (std::optional<MatrixMarketReader> packed = files.a.right_hand_side()) {
    std::fprintf(stderr, "starling: B is %s\n", packed->name().c_str());
    files.b.emplace(std::move(*packed), a.rows);
  }
  check_sizes(files, flags, a.rows, "B needs as many rows as A");
  if (!arguments.near_null_space) return files;
  const RightSides& vectors = files.near_null_space.emplace(
      MatrixMarketReader(input_path(*arguments.near_null_space)), a.rows);
  if (vectors.info().rows != a.rows) {
    throw ArgumentError(fmt::format("{} is {} and {} is {}: the vectors need as many rows as A",
                                    files.a.name(), shape(a), vectors.name(),
                                    shape(vectors.info())));
  }
  require_room_for(vectors, flags.single(), files.complex());
  return files;
}

std::string describe_system(const Files& files, const SharedFlags& flags) {
  return fmt::format("{}, {} {}, {} right-hand side{}", shape(files.a.info()), flags.precision,
                     files.complex() ? "complex" : "real", files.right_sides(),
                     files.right_sides() == 1 ? "" : "s");
}

Files open_product(const MultiplyArguments& arguments, const SharedFlags& flags) {
  refuse_shared_input({arguments.a, arguments.b});
  Files files{MatrixMarketReader(input_path(arguments.a))};
  files.b.emplace(MatrixMarketReader(input_path(arguments.b)), files.a.info().columns);
  check_sizes(files, flags, files.a.info().columns, "B needs a row for each column of A");
  return files;
}

}  // namespace starling::tools
