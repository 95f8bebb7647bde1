// `exit` tears down OpenBLAS and CUDA while other threads go on running. These guards tell it which
// threads to wait for, and keep the others out.
#pragma once

#include "runtime/basics.hpp"

namespace starling::runtime {

/// Held for a public call. Once another thread is exiting, the constructor waits.
class InCall : Immovable {
 public:
  InCall();
  ~InCall();

  /// Between two tasks. Waits if an exit has no more patience for this call.
  static void yield_to_exit();
};

/// Held for a task's body, and for other work that is sure to end by itself.
class InTask : Immovable {
 public:
  InTask();
  ~InTask();
};

/// Held while a task runs code of the caller's, which may exit, or wait for the thread that does.
class InCallersRoutine : Immovable {
 public:
  InCallersRoutine();
  ~InCallersRoutine();

 private:
  int tasks_;
};

/// For `atexit`. Returns once no other thread computes, and none can begin to.
void quiesce_for_exit();

/// From then on, CUDA may be gone.
bool exit_has_begun();
/// If so, some tasks may never end, and nothing must wait for them.
bool exit_left_tasks_behind();

}  // namespace starling::runtime
