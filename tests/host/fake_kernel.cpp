#include "tests/host/fake_kernel.hpp"

#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <map>
#include <mutex>

#include "tests/io/files.hpp"

namespace starling::tests {
namespace {

struct FakeKernel {
  std::mutex mutex;
  std::map<pid_t, Cpus> masks;

  Cpus get(pid_t thread) {
    const std::lock_guard lock(mutex);
    return masks[thread != 0 ? thread : gettid()];
  }
  void set(pid_t thread, const Cpus& mask) {
    const std::lock_guard lock(mutex);
    masks[thread != 0 ? thread : gettid()] = mask;
  }
};

FakeKernel* fake_kernel = nullptr;

template <class Function>
Function* real(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

std::atomic<int> threads_left = 1 << 20;

}  // namespace

Cpus cpus_between(int first, int last) {
  Cpus cpus;
  for (int cpu = first; cpu <= last; ++cpu) cpus.insert(cpu);
  return cpus;
}

void pretend_host(const std::string& topology, const Cpus& mask) {
  setenv("HWLOC_SYNTHETIC", topology.c_str(), 1);
  setenv("HWLOC_THISSYSTEM", "1", 1);
  setenv("STARPU_NCUDA", "0", 1);
  unsetenv("STARPU_NCPU");
  // Longer naps, or hundreds of idle workers would leave this machine's few cores no time.
  constexpr long nanoseconds = 20'000'000;
  prctl(PR_SET_TIMERSLACK, nanoseconds);
  if (fake_kernel == nullptr) fake_kernel = new FakeKernel;
  bind_to(mask);
}

void limit_threads(int most) { threads_left = most; }

void bind_to(const Cpus& cpus) { fake_kernel->set(0, cpus); }

std::multiset<Cpus> masks_of_threads(const std::string& name) {
  std::multiset<Cpus> masks;
  for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task")) {
    if (!contents(thread.path() / "comm").starts_with(name)) continue;
    const Cpus mask = fake_kernel->get(std::stoi(thread.path().filename()));
    if (!mask.empty()) masks.insert(mask);
  }
  return masks;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" int sched_getaffinity(pid_t thread, std::size_t size, cpu_set_t* mask) noexcept {
  if (fake_kernel == nullptr) {
    return real<int(pid_t, std::size_t, cpu_set_t*)>(__func__)(thread, size, mask);
  }
  CPU_ZERO_S(size, mask);
  for (const int cpu : fake_kernel->get(thread)) CPU_SET_S(cpu, size, mask);
  return 0;
}

extern "C" int sched_setaffinity(pid_t thread, std::size_t size, const cpu_set_t* mask) noexcept {
  if (fake_kernel == nullptr) {
    return real<int(pid_t, std::size_t, const cpu_set_t*)>(__func__)(thread, size, mask);
  }
  Cpus cpus;
  for (std::size_t cpu = 0; cpu < 8 * size; ++cpu) {
    if (CPU_ISSET_S(cpu, size, mask)) cpus.insert(static_cast<int>(cpu));
  }
  fake_kernel->set(thread, cpus);
  return 0;
}

// A thread inherits its creator's mask.
extern "C" int pthread_create(pthread_t* thread, const pthread_attr_t* attributes,
                              void* (*body)(void*), void* argument) noexcept {
  const auto create =
      real<int(pthread_t*, const pthread_attr_t*, void* (*)(void*), void*)>(__func__);
  if (fake_kernel == nullptr) return create(thread, attributes, body, argument);
  if (threads_left-- <= 0) {
    ++threads_left;
    return EAGAIN;
  }
  struct Start {
    void* (*body)(void*);
    void* argument;
    Cpus mask;
  };
  const auto run = [](void* given) {
    // /proc may list a thread even after it has been joined.
    const auto end = [](Start* ended) {
      bind_to({});
      delete ended;
      ++threads_left;
    };
    const std::unique_ptr<Start, decltype(end)> start(static_cast<Start*>(given), end);
    bind_to(start->mask);
    return start->body(start->argument);
  };
  auto start = std::make_unique<Start>(Start{body, argument, fake_kernel->get(0)});
  return create(thread, attributes, run, start.release());
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

}  // namespace starling::tests
