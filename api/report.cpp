#include <starling/report.hpp>

#include "runtime/tasks/ledger.hpp"

namespace starling {
namespace {

// A call that had nothing to do has no ledger.
runtime::Totals totals(const std::shared_ptr<runtime::Ledger>& ledger) {
  return ledger ? ledger->wait() : runtime::Totals{};
}

}  // namespace

void Report::wait() const { totals(ledger_); }
double Report::seconds() const { return totals(ledger_).seconds; }
Work Report::cpu() const { return totals(ledger_).work.cpu; }
Work Report::cuda() const { return totals(ledger_).work.cuda; }
double Report::emulated_flops() const { return totals(ledger_).emulated_flops; }
Index Report::bytes_to_gpu() const { return totals(ledger_).bytes_to_gpu; }
Index Report::bytes_from_gpu() const { return totals(ledger_).bytes_from_gpu; }
Index Report::bytes_sent() const { return totals(ledger_).bytes_sent; }

MemoryKind Report::memory() const { return totals(ledger_).memory; }

Mode Report::mode() const {
  const auto [cpu, cuda] = totals(ledger_).work;
  if (cpu.flops > 0) return cuda.flops > 0 ? Mode::hybrid : Mode::cpu;
  return cuda.tasks > 0 ? Mode::native : Mode::cpu;
}

const char* to_string(Mode mode) noexcept {
  constexpr std::array names{"automatic", "hybrid", "native", "cpu"};
  const auto at = static_cast<std::size_t>(mode);
  return at < names.size() ? names[at] : "unknown";
}

const char* to_string(MemoryKind kind) noexcept {
  constexpr std::array names{"pageable", "pinned", "managed", "device"};
  const auto at = static_cast<std::size_t>(kind);
  return at < names.size() ? names[at] : "unknown";
}

const char* to_string(Status status) noexcept {
  switch (status) {
    case Status::success:
      return "success";
    case Status::singular:
      return "singular";
    case Status::not_converged:
      return "not_converged";
    case Status::stagnated:
      return "stagnated";
    case Status::not_positive_definite:
      return "not_positive_definite";
    case Status::breakdown:
      return "breakdown";
    case Status::cancelled:
      return "cancelled";
    case Status::not_finite:
      return "not_finite";
    case Status::inaccurate:
      return "inaccurate";
    case Status::zero_pivot:
      return "zero_pivot";
    case Status::not_symmetric:
      return "not_symmetric";
  }
  return "unknown";
}

}  // namespace starling
