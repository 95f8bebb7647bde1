#include "bindings/c/translate.hpp"

#include <cstdio>
#include <cstring>

namespace starling::c {
namespace {

static_assert(static_cast<int>(Status::not_symmetric) == STARLING_NOT_SYMMETRIC);

// Of fixed size, so that running out of memory can be reported too.
thread_local std::array<char, 1024> last_error;

// A call may come from a destructor that runs after this one, at the end of a thread.
struct LastReport {
  Report report;
  bool is_alive = true;
  ~LastReport() { *static_cast<volatile bool*>(&is_alive) = false; }
};
thread_local LastReport last;

starling_status noting(starling_status status, const char* message) {
  std::snprintf(last_error.data(), last_error.size(), "%s", message);
  return status;
}

template <class Sized>
void check_size(const char* argument, const Sized& given) {
  if (given.size < sizeof given.size || given.size > sizeof given) {
    refuse(argument, "must be the size of the struct; was the program built for a newer Starling?");
  }
}

/// `letters` has two for each value.
template <class Enum>
Enum named_by(const char* argument, char letter, std::string_view letters, const char* rule) {
  const std::size_t at = letters.find(letter);
  if (at == std::string_view::npos) refuse(argument, rule);
  return static_cast<Enum>(at / 2);
}

}  // namespace

starling_status run_guarded(const std::function<Outcome()>& body) noexcept {
  try {
    const auto [status, cause] = body();
    return noting(static_cast<starling_status>(status),
                  status == Status::success ? "" : cause.c_str());
  } catch (const ArgumentError& error) {
    return noting(STARLING_BAD_ARGUMENT, error.what());
  } catch (const std::bad_alloc&) {
    return noting(STARLING_OUT_OF_MEMORY, "out of memory");
  } catch (const std::exception& error) {
    return noting(STARLING_FAILURE, error.what());
  } catch (...) {
    return noting(STARLING_FAILURE, "a routine of the caller's threw");
  }
}

Status remember(const Report& report) {
  if (last.is_alive) last.report = report;
  return Status::success;
}

void refuse(const char* argument, const std::string& cause) {
  throw ArgumentError(argument + (" " + cause));
}

void refuse_type(const char* argument) {
  refuse(argument, "has none of the four types, or is a Fortran array with gaps inside a column");
}

starling_options understood(const starling_options* given) {
  starling_options options{};
  if (given == nullptr) return options;
  constexpr std::size_t first_size = offsetof(starling_options, history_capacity) + sizeof(int64_t);
  if (given->size != 0) check_size("options.size", *given);
  std::memcpy(&options, given, given->size != 0 ? given->size : first_size);
  return options;
}

Operation operation_for(const char* argument, char letter) {
  return named_by<Operation>(argument, letter, "NnTtCc", "must be 'N', 'T' or 'C'");
}

Triangle triangle_for(char letter) {
  return named_by<Triangle>("triangle", letter, "LlUu", "must be 'L' or 'U'");
}

Side side_for(char letter) { return named_by<Side>("side", letter, "LlRr", "must be 'L' or 'R'"); }

Diagonal diagonal_for(char letter) {
  return named_by<Diagonal>("diagonal", letter, "NnUu", "must be 'N' or 'U'");
}

Norm norm_for(char letter) {
  return named_by<Norm>("which", letter == '1' ? 'O' : letter, "OoIiFfMm",
                        "must be '1', 'I', 'F' or 'M'");
}

Preconditioner preconditioner_for(const starling_options& given) {
  constexpr std::array kinds{Preconditioner::jacobi, Preconditioner::none,
                             Preconditioner::chebyshev, Preconditioner::amg};
  if (given.preconditioner < 0 || given.preconditioner >= std::ssize(kinds)) {
    refuse("options.preconditioner", "has no value " + std::to_string(given.preconditioner));
  }
  return kinds.at(given.preconditioner);
}

}  // namespace starling::c

namespace sl = starling;

const char* starling_last_error() { return sl::c::last_error.data(); }

const char* starling_status_name(starling_status status) {
  if (status == STARLING_BAD_ARGUMENT) return "bad_argument";
  if (status == STARLING_OUT_OF_MEMORY) return "out_of_memory";
  return status == STARLING_FAILURE ? "failure" : to_string(static_cast<sl::Status>(status));
}

starling_status starling_last_report(starling_report* report) {
  return sl::c::guarded([&] {
    sl::c::check_size("report.size", sl::c::required("report", report));
    const sl::Report call = sl::c::last.is_alive ? sl::c::last.report : sl::Report{};
    const starling_report all{report->size,         call.seconds(),      call.cpu().flops,
                              call.cuda().flops,    call.bytes_to_gpu(), call.bytes_from_gpu(),
                              call.emulated_flops()};
    std::memcpy(report, &all, all.size);
  });
}
