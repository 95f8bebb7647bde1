// The files that a subcommand writes: `-o` and `--trace`.
#pragma once

#include <filesystem>
#include <initializer_list>
#include <optional>
#include <string>

#include <starling/io.hpp>
#include <starling/trace.hpp>

namespace starling::tools {

/// Throws what saving a trace would, so that a bad name does not cost the work.
void check_trace_name(const std::filesystem::path& path);

/// Makes the signals that end the process remove its half-written files first.
void clean_up_on_signals();

/// Records the trace from its construction on. Each name is as on the command line, or absent.
class ResultFiles {
 public:
  using Name = std::optional<std::string>;

  /// Refuses a file that cannot be written, or that would replace an input or the other one.
  ResultFiles(const Name& result, const Name& trace, std::initializer_list<Name> inputs);

  /// Writes the trace and then the result, so that no result stands if either fails.
  template <Scalar T>
  void save(const DenseData<T>& result) {
    save_trace();
    if (result_) write_matrix(*result_, result.view());
    written_ = result_.value_or("");
  }
  /// After a numerical failure, in place of `save`.
  void save_trace() const;

  /// The path of the result once it is saved, for `Summary::print`.
  [[nodiscard]] const std::string& written() const { return written_; }

 private:
  Name result_;
  Name trace_name_;
  std::optional<Trace> trace_;
  std::string written_;
};

}  // namespace starling::tools
