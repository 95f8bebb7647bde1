// Shapes and sizes, for the checks that are made from the headers of the files alone.
#pragma once

#include <fmt/format.h>

#include <string>

#include <starling/io.hpp>
#include <starling/runtime.hpp>

namespace starling::tools {

inline std::string shape(const MatrixMarketInfo& matrix) {
  return fmt::format("{} x {}", matrix.rows, matrix.columns);
}

/// Sizes in bytes are floating-point numbers, because a header can promise more than 2⁶⁴.
template <Scalar T>
double dense_bytes(Index rows, Index columns) {
  return static_cast<double>(rows) * static_cast<double>(columns) * sizeof(T);
}

/// Of the matrix in the form that its file has.
template <Scalar T>
double stored_bytes(const MatrixMarketInfo& matrix) {
  if (!matrix.sparse) return dense_bytes<T>(matrix.rows, matrix.columns);
  const double copies = matrix.symmetry == Symmetry::general ? 1 : 2;
  return copies * static_cast<double>(matrix.entries) * (sizeof(T) + sizeof(std::int32_t)) +
         static_cast<double>(matrix.rows) * sizeof(std::int64_t);
}

inline std::string gibibytes(double bytes) { return fmt::format("{:.1f} GiB", bytes / (1 << 30)); }

inline double memory_bytes() { return static_cast<double>(system_info().memory_bytes); }

inline void require_memory(double bytes, const std::string& purpose) {
  if (bytes <= memory_bytes()) return;
  throw ArgumentError(fmt::format("{} needs {}; memory holds {}", purpose, gibibytes(bytes),
                                  gibibytes(memory_bytes())));
}

}  // namespace starling::tools
