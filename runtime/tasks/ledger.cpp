#include "runtime/tasks/ledger.hpp"

#include <unistd.h>

namespace starling::runtime {

Ledger::Ledger(double started, MemoryKind memory)
    : started_(started), process_(getpid()), totals_{.memory = memory} {}

void Ledger::add_work(perfmodels::Processor processor, double flops, double seconds,
                      double emulated_flops) {
  const std::lock_guard lock(mutex_);
  Work& work = totals_.work[processor];
  ++work.tasks;
  work.flops += flops;
  work.busy_seconds += seconds;
  totals_.emulated_flops += emulated_flops;
}

void Ledger::add_transfer(bool to_gpu, Index bytes) {
  const std::lock_guard lock(mutex_);
  (to_gpu ? totals_.bytes_to_gpu : totals_.bytes_from_gpu) += bytes;
}

void Ledger::add_peer_copy(Index bytes) {
  const std::lock_guard lock(mutex_);
  totals_.bytes_between_peers += bytes;
}

void Ledger::add_message(Index bytes) {
  const std::lock_guard lock(mutex_);
  totals_.bytes_sent += bytes;
}

void Ledger::add_call(const Report& part) {
  part.wait();
  const std::lock_guard lock(mutex_);
  for (const auto& [total, work] :
       {std::pair(&totals_.work.cpu, part.cpu()), std::pair(&totals_.work.cuda, part.cuda())}) {
    total->tasks += work.tasks;
    total->flops += work.flops;
    total->busy_seconds += work.busy_seconds;
  }
  totals_.emulated_flops += part.emulated_flops();
  totals_.bytes_to_gpu += part.bytes_to_gpu();
  totals_.bytes_from_gpu += part.bytes_from_gpu();
  totals_.bytes_sent += part.bytes_sent();
}

void Ledger::fail(const std::exception_ptr& failure) {
  const std::lock_guard lock(mutex_);
  if (!failure_) failure_ = failure;
}

void Ledger::add_lesson(std::function<void()> lesson) {
  const std::lock_guard lock(mutex_);
  lessons_.push_back(std::move(lesson));
}

std::vector<std::function<void()>> Ledger::take_lessons() {
  const std::lock_guard lock(mutex_);
  return std::exchange(lessons_, {});
}

void Ledger::task_submitted() {
  const std::lock_guard lock(mutex_);
  ++unfinished_;
}

void Ledger::task_ended() {
  const std::lock_guard lock(mutex_);
  --unfinished_;
  note_progress();
}

void Ledger::close() {
  const std::lock_guard lock(mutex_);
  if (!std::exchange(closed_, true)) note_progress();
}

void Ledger::note_progress() {
  totals_.seconds = now() - started_;
  // A waiter that woke for every task would take a core from a worker each time.
  if (unfinished_ <= awaited_) progress_.notify_all();
}

void Ledger::wait_for_tasks(Index count) {
  std::unique_lock lock(mutex_);
  awaited_ = count;
  progress_.wait(lock, [&] { return unfinished_ <= count; });
  awaited_ = 0;
}

void Ledger::check() {
  const std::lock_guard lock(mutex_);
  if (!failure_) return;
  thrown_ = true;
  std::rethrow_exception(failure_);
}

Totals Ledger::wait() {
  if (!done() && process_ != getpid())
    throw Error("a call from before a fork cannot end in the child");
  std::unique_lock lock(mutex_);
  progress_.wait(lock, [&] { return closed_ && unfinished_ == 0; });
  const Totals totals = totals_;
  lock.unlock();
  check();
  return totals;
}

Index Ledger::unfinished() const {
  const std::lock_guard lock(mutex_);
  return unfinished_;
}

bool Ledger::done() const {
  const std::lock_guard lock(mutex_);
  return closed_ && unfinished_ == 0;
}

bool Ledger::failure_was_thrown() const {
  const std::lock_guard lock(mutex_);
  return thrown_;
}

}  // namespace starling::runtime
