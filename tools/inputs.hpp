// The matrices that `solve` and `multiply` read: open, and checked as far as their headers allow.
#pragma once

#include <optional>
#include <string>

#include <starling/io.hpp>

#include "tools/commands.hpp"

namespace starling::tools {

/// "-" stands for standard input.
std::string input_path(const std::string& argument);

/// A `MatrixMarketReader` for B, which may have been saved as a row.
class RightSides {
 public:
  /// One row of `rows` entries is taken as a column.
  RightSides(MatrixMarketReader file, Index rows);

  [[nodiscard]] const MatrixMarketInfo& info() const { return info_; }
  [[nodiscard]] const std::string& name() const { return file_.name(); }

  template <Scalar T>
  [[nodiscard]] DenseData<T> read_dense() {
    return {info_.rows, info_.columns, file_.read_dense<T>().values};
  }

 private:
  MatrixMarketReader file_;
  MatrixMarketInfo info_;
};

struct Files {
  MatrixMarketReader a;
  std::optional<RightSides> b;
  std::optional<RightSides> near_null_space;

  [[nodiscard]] Index right_sides() const { return b ? b->info().columns : 1; }
  [[nodiscard]] bool complex() const { return a.info().complex || (b && b->info().complex); }
};

/// A suits the method, and B has as many rows. Without an argument for B, it comes from A's archive
/// if that holds one.
Files open_system(const SolveArguments& arguments, const SharedFlags& flags);
/// For a summary.
std::string describe_system(const Files& files, const SharedFlags& flags);
/// B is there, and has a row for each column of A.
Files open_product(const MultiplyArguments& arguments, const SharedFlags& flags);

}  // namespace starling::tools
