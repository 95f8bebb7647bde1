#include "tools/output.hpp"

#include <fmt/format.h>

#include <sys/stat.h>
#include <unistd.h>
#include <cmath>

#include "tools/ranks.hpp"

namespace starling::tools {
namespace {

// A terminal or /dev/null does not count: nothing parses what arrives there.
bool is_captured_standard_output(const std::string& path) {
  struct stat file {};
  struct stat output {};
  return stat(path.c_str(), &file) == 0 && fstat(STDOUT_FILENO, &output) == 0 &&
         file.st_dev == output.st_dev && file.st_ino == output.st_ino && !S_ISCHR(file.st_mode);
}

}  // namespace

std::string in_digits(double error) {
  return std::isnan(error) ? "none" : fmt::format("{:.2e}", error);
}

void Summary::line(std::string_view label, std::string_view text) {
  text_ += fmt::format("{:<19}{}\n", label, text);
}

void Summary::add(const Cost& cost) {
  set("seconds", cost.seconds);
  set("ranks", rank_count());
  set("tasks", {{"cpu", cost.cpu.tasks}, {"cuda", cost.cuda.tasks}});
  set("flops", {{"cpu", cost.cpu.flops}, {"cuda", cost.cuda.flops}});
  set("emulated_flops", cost.emulated_flops);
  set("busy_seconds", {{"cpu", cost.cpu.busy_seconds}, {"cuda", cost.cuda.busy_seconds}});
  set("bytes", {{"to_gpu", cost.bytes_to_gpu},
                {"from_gpu", cost.bytes_from_gpu},
                {"between_ranks", cost.bytes_sent}});
  line("seconds", fmt::format("{:.4g}", cost.seconds));
  line("tasks", fmt::format("{} on CPU, {} on CUDA", cost.cpu.tasks, cost.cuda.tasks));
  line("flops", fmt::format("{:.4g} on CPU, {:.4g} on CUDA", cost.cpu.flops, cost.cuda.flops));
  if (cost.emulated_flops > 0)
    line("emulated",
         fmt::format("{:.0f}% of the CUDA flops", 100 * cost.emulated_flops / cost.cuda.flops));
  line("busy seconds",
       fmt::format("{:.4g} on CPU, {:.4g} on CUDA", cost.cpu.busy_seconds, cost.cuda.busy_seconds));
  line("bytes moved",
       fmt::format("{} to the GPU, {} from it", cost.bytes_to_gpu, cost.bytes_from_gpu));
  if (rank_count() == 1) return;
  line("ranks", fmt::format("{}, which sent each other {} bytes", rank_count(), cost.bytes_sent));
}

void Summary::print(bool as_json, const std::string& result_file) const {
  std::FILE* const stream = is_captured_standard_output(result_file) ? stderr : stdout;
  if (as_json) {
    fmt::print(stream, "{}\n", json_.dump(2, ' ', false, Json::error_handler_t::replace));
  } else {
    fmt::print(stream, "{}", text_);
  }
}

}  // namespace starling::tools
