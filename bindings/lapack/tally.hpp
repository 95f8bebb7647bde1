// What became of a routine's calls, for `STARLING_VERBOSE` and `STARLING_SUMMARY` to print at exit.
#pragma once

#include <array>
#include <atomic>
#include <string>

namespace starling::lapack {

enum class Fate { offloaded, passed_through, empty_or_invalid };

/// Joins a list that is read at exit, so it must never be destroyed.
struct Tally {
  explicit Tally(std::string routine);

  /// Does nothing unless someone will read it: threads would fight over the counters.
  void count(Fate fate, double time = 0);

  std::string name;
  std::array<std::atomic<long>, 3> calls{};
  std::array<std::atomic<double>, 3> seconds{};
  Tally* next = nullptr;
};

}  // namespace starling::lapack
