// What a call did.
#pragma once

#include <memory>

#include <starling/types.hpp>

namespace starling {

namespace runtime {
class Ledger;
}

/// The share of a call that one kind of worker ran.
struct Work {
  Index tasks = 0;
  double flops = 0;
  double busy_seconds = 0;  ///< Summed over the workers of that kind.
};

/// A handle on one call. Every accessor first waits for the call's tasks, and throws the first
/// failure among them.
class STARLING_API Report {
 public:
  Report() = default;
  explicit Report(std::shared_ptr<runtime::Ledger> ledger) : ledger_(std::move(ledger)) {}

  void wait() const;

  /// Wall-clock time from the call to its result, the runtime's start-up aside.
  [[nodiscard]] double seconds() const;
  [[nodiscard]] Work cpu() const;
  [[nodiscard]] Work cuda() const;
  /// The part of `cuda().flops` that ran on 8-bit tensor cores: see `Arithmetic`.
  [[nodiscard]] double emulated_flops() const;
  [[nodiscard]] Index bytes_to_gpu() const;
  [[nodiscard]] Index bytes_from_gpu() const;
  /// To other ranks. The report of a distributed call covers this rank alone.
  [[nodiscard]] Index bytes_sent() const;
  /// Where the call found its arguments: the first of their kinds, in the order of the enumeration.
  [[nodiscard]] MemoryKind memory() const;
  /// Which processors did the flops. Never `automatic`.
  [[nodiscard]] Mode mode() const;

 private:
  std::shared_ptr<runtime::Ledger> ledger_;
};

}  // namespace starling
