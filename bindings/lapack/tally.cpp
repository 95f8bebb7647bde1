#include "bindings/lapack/tally.hpp"

#include <pthread.h>

#include <cstdio>
#include <map>

#include "bindings/lapack/settings.hpp"
#include "bindings/lapack/tracing.hpp"

namespace starling::lapack {
namespace {

constinit std::atomic<Tally*> tallies = nullptr;

struct Totals {
  long offloaded = 0;
  long passed = 0;  ///< With the idle ones.
  long idle = 0;
  double offloaded_seconds = 0;
  double passed_seconds = 0;

  void add(const Tally& tally) {
    const auto at = [](const auto& by_fate, Fate fate) {
      return by_fate[static_cast<int>(fate)].load();
    };
    offloaded += at(tally.calls, Fate::offloaded);
    passed += at(tally.calls, Fate::passed_through) + at(tally.calls, Fate::empty_or_invalid);
    idle += at(tally.calls, Fate::empty_or_invalid);
    offloaded_seconds += at(tally.seconds, Fate::offloaded);
    passed_seconds += at(tally.seconds, Fate::passed_through);
  }
};

[[gnu::constructor]] void start_afresh_in_a_child() {
  pthread_atfork(nullptr, nullptr, [] {
    for (Tally* tally = tallies; tally != nullptr; tally = tally->next) {
      for (auto& each : tally->calls) each = 0;
      for (auto& each : tally->seconds) each = 0;
    }
  });
}

[[gnu::destructor]] void print_tallies() {
  if (tallies != nullptr) explain_missing_trace();
  Totals all;
  std::map<std::string, Totals> by_routine;
  for (const Tally* tally = tallies; tally != nullptr; tally = tally->next) {
    all.add(*tally);
    by_routine[tally->name].add(*tally);
  }
  if (settings().summary && all.offloaded + all.passed > 0) {
    std::fputs("starling: routine      calls  offloaded  offloaded (s)  passed through (s)\n",
               stderr);
    for (const auto& [name, totals] : by_routine) {
      if (totals.offloaded + totals.passed == 0) continue;
      std::fprintf(stderr, "starling: %-7s %10ld %10ld %14.3f %19.3f\n", name.c_str(),
                   totals.offloaded + totals.passed, totals.offloaded, totals.offloaded_seconds,
                   totals.passed_seconds);
    }
  }
  if (settings().verbose > 0) {
    std::fprintf(stderr, "starling: %ld calls offloaded, %ld passed through\n", all.offloaded,
                 all.passed);
  }
  if (settings().verbose > 1)
    std::fprintf(stderr, "starling: %ld were empty or invalid\n", all.idle);
}

}  // namespace

Tally::Tally(std::string routine) : name(std::move(routine)), next(tallies) {
  while (!tallies.compare_exchange_weak(next, this)) {
  }
}

void Tally::count(Fate fate, double time) {
  if (settings().verbose == 0 && !settings().summary) return;
  ++calls[static_cast<int>(fate)];
  seconds[static_cast<int>(fate)] += time;
}

}  // namespace starling::lapack
