// Which solver takes a system, and why. Messages count rows from 1, as files do.
#pragma once

#include <optional>
#include <string>

#include <starling/io.hpp>

#include "tools/commands.hpp"

namespace starling::tools {

enum class Method { lu, cg };

struct Choice {
  Method method = Method::lu;
  std::string reason;
};

/// What the header settles. With a choice made here, a system too large is refused unread.
std::optional<Choice> choose_from_header(const SolveArguments& arguments,
                                         const MatrixMarketInfo& a);

/// Settles the rest.
template <Scalar T>
Choice choose_from_entries(const SparseData<T>& a);

/// Throws `ArgumentError` unless CG, as the arguments set it up, is defined for `a`.
template <Scalar T>
void require_cg_applies(const SolveArguments& arguments, const SparseData<T>& a);

}  // namespace starling::tools
