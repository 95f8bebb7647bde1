// The account of one call: its unfinished tasks, its work, and its first failure.
#pragma once

#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <vector>

#include <starling/report.hpp>

#include "perfmodels/prior.hpp"
#include "runtime/basics.hpp"

namespace starling::runtime {

struct Totals {
  perfmodels::PerProcessor<Work> work;
  double emulated_flops = 0;
  Index bytes_to_gpu = 0;
  Index bytes_from_gpu = 0;
  Index bytes_between_peers = 0;  ///< From GPU to GPU, or from one host memory node to another.
  Index bytes_sent = 0;           ///< To other ranks.
  double seconds = 0;
  MemoryKind memory = MemoryKind::pageable;
};

/// Thread-safe. A ledger is open until `close`, and done when it is closed and no task is left.
class Ledger : Immovable {
 public:
  explicit Ledger(double started, MemoryKind memory = MemoryKind::pageable);

  void add_work(perfmodels::Processor processor, double flops, double seconds,
                double emulated_flops = 0);
  void add_transfer(bool to_gpu, Index bytes);
  void add_peer_copy(Index bytes);
  void add_message(Index bytes);
  /// For a call that is made of other calls. Waits for that one.
  void add_call(const Report& part);
  /// Keeps the first failure.
  void fail(const std::exception_ptr& failure);

  /// What the models may learn, once it is known that the task did its work.
  void add_lesson(std::function<void()> lesson);
  std::vector<std::function<void()>> take_lessons();

  void task_submitted();
  void task_ended();
  void close();

  /// Waits until at most `count` tasks are unfinished.
  void wait_for_tasks(Index count);
  /// Throws the failure, if there has been one.
  void check();
  /// Waits until the call is done, then checks.
  Totals wait();

  [[nodiscard]] Index unfinished() const;
  [[nodiscard]] bool done() const;
  [[nodiscard]] bool failure_was_thrown() const;

 private:
  void note_progress();

  mutable std::mutex mutex_;
  std::condition_variable progress_;
  double started_;
  int process_;
  Index unfinished_ = 0;
  Index awaited_ = 0;
  bool closed_ = false;
  Totals totals_;
  std::vector<std::function<void()>> lessons_;
  std::exception_ptr failure_;
  bool thrown_ = false;
};

}  // namespace starling::runtime
