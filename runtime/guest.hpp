// What Starling must mind when it starts threads in someone else's process.
#pragma once

#include <csignal>
#include <initializer_list>

#include "runtime/basics.hpp"

namespace starling::runtime {

/// Threads that are started while it lives leave the process's signals to the program's own
/// threads. They still get those that they cause themselves, and a profiler's.
class NoSignals : Immovable {
 public:
  NoSignals() {
    sigset_t blocked;
    sigfillset(&blocked);
    for (const int own : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGABRT, SIGPROF})
      sigdelset(&blocked, own);
    pthread_sigmask(SIG_BLOCK, &blocked, &callers_);
  }
  ~NoSignals() { pthread_sigmask(SIG_SETMASK, &callers_, nullptr); }

 private:
  sigset_t callers_{};
};

/// Whether this thread runs a library's constructor or destructor for `dlopen` or `dlclose`. It
/// then holds the loader's lock, and must not wait for a thread that needs the loader, as those
/// that start hwloc, CUDA and cuBLAS do. Slow: it reads the stack.
bool holds_loader_lock();

}  // namespace starling::runtime
