#include "bindings/lapack/routine.hpp"

#include <chrono>
#include <cstdio>
#include <cstdlib>

namespace starling::lapack {
namespace {

struct Stopwatch {
  std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
};

struct PassingThrough {
  PassingThrough() { is_passing_through = true; }
  ~PassingThrough() { is_passing_through = false; }
};

}  // namespace

Routine::Routine(const char* name, Index scalar_type, Family family)
    : type(scalar_type),
      name_("sdcz"[scalar_type - STARLING_FLOAT] + std::string(name)),
      family_(family) {
  for (std::size_t i = 0; i < name_.size(); ++i) label_[i] = static_cast<char>(name_[i] & ~0x20);
}

void Routine::offload_or_pass(const Job& job,
                              const std::function<starling_status(const Library&)>& offload,
                              const std::function<void()>& pass_through) {
  if (is_passing_through && underlying_ != nullptr) return pass_through();
  if (const Library* starling = threshold_.is_exceeded_by(job) ? library() : nullptr) {
    const Stopwatch watch;
    const starling_status status = offload(*starling);
    if (status >= 0) return tally_.count(Fate::offloaded, watch.seconds());
    if (status != STARLING_BAD_ARGUMENT || underlying_ == nullptr) fail(starling->last_error());
  }
  if (underlying_ == nullptr) fail("Starling cannot start, and no other library has the routine");
  const PassingThrough passing;
  const bool is_tiny = Threshold::is_tiny(job);
  if (is_tiny && !settings().summary) {
    tally_.count(Fate::passed_through);
    return pass_through();
  }
  const Stopwatch watch;
  pass_through();
  const double seconds = watch.seconds();
  tally_.count(Fate::passed_through, seconds);
  if (!is_tiny) threshold_.note_passed_through(job, seconds);
}

// BLAS has no way to say that the output is half written.
void Routine::fail(const char* cause) const {
  std::fprintf(stderr, "starling: %s failed: %s\n", label_.data(), cause);
  std::abort();
}

}  // namespace starling::lapack
