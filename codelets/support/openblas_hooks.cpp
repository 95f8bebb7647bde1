#include "codelets/support/openblas_hooks.hpp"

#include <pthread.h>
#include <strings.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <new>
#include <string_view>
#include <thread>

#include <starling/types.hpp>

#include "runtime/quota.hpp"

extern "C" {
char* __real_getenv(const char* name);
/// `malloc` of a buffer and one more page. Only OpenBLAS knows the size that it was built for,
/// which is usually 128 MiB. Little of it is ever touched.
void* blas_memory_alloc_nolock(int);
}

namespace starling::codelets {
namespace {

/// OpenBLAS would look the CPU's model up in a table, and take a later one for a Pentium 4. Null
/// leaves the choice to it.
const char* kernels_for_instruction_set() {
#ifdef __x86_64__
  __builtin_cpu_init();  // OpenBLAS asks from a constructor.
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512cd") &&
      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512vl")) {
    return "SkylakeX";  // The later sets add kernels for half precision alone.
  }
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    return __builtin_cpu_supports("sse4a") ? "Zen" : "Haswell";  // Only AMD's cores have SSE4a.
  }
  if (__builtin_cpu_supports("avx")) return "Sandybridge";
  if (__builtin_cpu_supports("sse4.2")) return "Nehalem";
#endif
  return nullptr;
}

/// OpenBLAS takes any other name for a Pentium 4 too. Some versions do not find their latest names.
bool names_kernels([[maybe_unused]] const char* value) {
#ifdef __x86_64__
  constexpr std::array names{"Prescott",  "Core2",      "Penryn",      "Dunnington", "Nehalem",
                             "Atom",      "Nano",       "Opteron",     "Barcelona",  "Bobcat",
                             "Bulldozer", "Piledriver", "Steamroller", "Excavator",  "Sandybridge",
                             "Haswell",   "Zen",        "SkylakeX"};
  return std::ranges::any_of(names, [&](const char* name) { return strcasecmp(name, value) == 0; });
#else
  return *value != '\0';
#endif
}

/// A BLAS call holds one buffer, to pack its operands in. OpenBLAS's own table of them has a fixed
/// length, and it retries a failed allocation for ever. This list grows to the most calls that have
/// run at once. It has no lock for a fork to catch, and is never freed, so calls may outlast
/// `exit`.
class PackingBuffers {
 public:
  /// Throws only while there is no buffer at all.
  static void* take() {
    // The thread's last one is likely to be in its cache, and on its memory node.
    if (last_ != nullptr && last_->claim()) return last_->memory;
    while ((last_ = claim_any()) == nullptr) {
      // One at a time, or all would count on the same room.
      while (is_growing_.exchange(true)) std::this_thread::yield();
      last_ = add();
      is_growing_ = false;
      if (last_ != nullptr) break;
      if (first_ == nullptr) {
        throw Error("there is no memory for OpenBLAS's buffer: see `ulimit -v` and `ulimit -d`");
      }
      std::this_thread::sleep_for(std::chrono::microseconds(200));  // Until another call ends.
    }
    return last_->memory;
  }

  static void give_back(const void* memory) {
    Buffer* buffer = last_->memory == memory ? last_ : first_.load();
    while (buffer->memory != memory) buffer = buffer->next;
    buffer->taken.store(false, std::memory_order_release);
  }

  /// For a forked child, which lacks the threads that held them.
  static void give_all_back() {
    for (Buffer* buffer = first_; buffer != nullptr; buffer = buffer->next) buffer->taken = false;
    is_growing_ = false;
  }

 private:
  struct alignas(128) Buffer {  // Threads do not share the cache lines of their flags.
    void* memory;
    Buffer* next;
    std::atomic<bool> taken = true;

    bool claim() { return !taken.load(std::memory_order_relaxed) && !taken.exchange(true); }
  };

  static Buffer* claim_any() {
    Buffer* buffer = first_;
    while (buffer != nullptr && !buffer->claim()) buffer = buffer->next;
    return buffer;
  }

  static Buffer* add() {
    constexpr std::uintptr_t page = 4096;
    // Calls can take turns, but StarPU aborts if the buffers leave it nothing.
    constexpr double buffer_and_as_much_again = 256 << 20;
    if (first_ != nullptr && runtime::room_under_ulimit() < buffer_and_as_much_again)
      return nullptr;
    auto* const memory = static_cast<char*>(blas_memory_alloc_nolock(0));
    if (memory == nullptr) return nullptr;
    auto* const buffer = new (std::nothrow)
        Buffer{memory + -reinterpret_cast<std::uintptr_t>(memory) % page, first_};
    if (buffer == nullptr) return std::free(memory), nullptr;
    return first_ = buffer;
  }

  static inline constinit std::atomic<Buffer*> first_ = nullptr;
  static inline constinit std::atomic<bool> is_growing_ = false;
  static inline constinit thread_local Buffer* last_ = nullptr;
};

[[gnu::constructor]] void free_buffers_after_forks() {
  pthread_atfork(nullptr, nullptr, PackingBuffers::give_all_back);
}

}  // namespace

void reserve_blas_buffer() { PackingBuffers::give_back(PackingBuffers::take()); }

extern "C" {

// OpenBLAS reads its two while it is being loaded, so it never starts a pool of threads. Scotch,
// which orders sparse matrices, would bind threads to every core, and give varying results.
const char* __wrap_getenv(const char* name) {
  const char* const value = __real_getenv(name);
  const std::string_view variable = name;
  if (variable == "OPENBLAS_NUM_THREADS" || variable == "SCOTCH_PTHREAD_NUMBER") return "1";
  if (variable == "OPENBLAS_CORETYPE" && (value == nullptr || !names_kernels(value)))
    return kernels_for_instruction_set();
  return value;
}

void* __wrap_blas_memory_alloc(int /*position*/) { return PackingBuffers::take(); }
void __wrap_blas_memory_free(void* memory) { PackingBuffers::give_back(memory); }

// At exit it would clear the table of kernels, under threads that are still in a call.
void __wrap_gotoblas_dynamic_quit() {}
}

}  // namespace starling::codelets
