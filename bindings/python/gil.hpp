// Lets other Python threads run during a call, and lets a signal such as Ctrl-C stop it.
#pragma once

#include <nanobind/nanobind.h>
#include <unistd.h>

#include <chrono>
#include <exception>

namespace starling::python {

/// Runs `take`, which takes the GIL. Once the interpreter is exiting, Python before 3.14 ends any
/// other thread that does so by unwinding its stack, which would abort the process in the first
/// `noexcept` frame. Such a thread waits here for the exit instead.
template <class Take>
auto take_gil_or_wait(Take take) noexcept {
  try {
    return take();
  } catch (...) {
    for (;;) pause();
  }
}

/// Releases the GIL for as long as it lives.
class ReleasedGil {
 public:
  ReleasedGil() = default;
  ReleasedGil(const ReleasedGil&) = delete;
  ReleasedGil& operator=(const ReleasedGil&) = delete;
  ~ReleasedGil() { retake(); }

  /// Runs Python's signal handlers now and then. False once one has raised an exception.
  bool may_go_on() {
    // While another thread runs Python code, each wait for the GIL takes 5 ms.
    constexpr std::chrono::milliseconds interval(100);
    if (!raised_ && Clock::now() - last_look_ >= interval) {
      retake();
      if (PyErr_CheckSignals() != 0) raised_ = std::make_exception_ptr(nanobind::python_error());
      thread_ = PyEval_SaveThread();
      last_look_ = Clock::now();
    }
    return !raised_;
  }

  void throw_if_interrupted() const {
    if (raised_) std::rethrow_exception(raised_);
  }

 private:
  using Clock = std::chrono::steady_clock;

  void retake() {
    take_gil_or_wait([this] { PyEval_RestoreThread(thread_); });
  }

  PyThreadState* thread_ = PyEval_SaveThread();
  Clock::time_point last_look_ = Clock::now();
  std::exception_ptr raised_;
};

template <class Call>
auto without_gil(Call call) {
  const ReleasedGil released;
  return call();
}

}  // namespace starling::python
