// Runs a test on each kind of worker and from each kind of memory.
#pragma once

#include <cstring>

#include "tests/dense.hpp"

#if STARLING_CUDA
#include <cuda_runtime.h>
#endif

namespace starling::tests {

enum class Memory { pageable, pinned, managed, device };

inline MemoryKind kind_of(Memory memory) { return static_cast<MemoryKind>(memory); }

struct Scenario {
  const char* name;
  Placement placement;
  Memory memory;
  Mode mode = Mode::automatic;  ///< For factorizations.
};

inline const auto scenarios =
    testing::Values(Scenario{"Automatic", Placement::automatic, Memory::pageable},
                    Scenario{"Cpu", Placement::cpu, Memory::pageable},
                    Scenario{"CudaFromPageable", Placement::gpu, Memory::pageable},
                    Scenario{"CudaFromPinned", Placement::gpu, Memory::pinned},
                    Scenario{"CudaFromManaged", Placement::gpu, Memory::managed},
                    Scenario{"AutomaticFromDevice", Placement::automatic, Memory::device},
                    Scenario{"CpuFromDevice", Placement::cpu, Memory::device});

inline const auto mode_scenarios = testing::Values(
    Scenario{"HybridFromPageable", Placement::automatic, Memory::pageable, Mode::hybrid},
    Scenario{"HybridFromDevice", Placement::automatic, Memory::device, Mode::hybrid},
    Scenario{"NativeFromPinned", Placement::automatic, Memory::pinned, Mode::native},
    Scenario{"NativeFromDevice", Placement::automatic, Memory::device, Mode::native},
    Scenario{"CpuMode", Placement::automatic, Memory::pageable, Mode::cpu});

inline const auto scenario_name = [](const auto& each) { return std::string(each.param.name); };

class ScenarioTest : public testing::TestWithParam<Scenario> {
 protected:
  void SetUp() override {
    std::string why = obstacle(placement());
    if (why.empty()) why = obstacle(GetParam().mode);
    if (why.empty() && memory() != Memory::pageable) why = obstacle(Placement::gpu);
    if (!why.empty()) GTEST_SKIP() << why;
  }
  static Placement placement() { return GetParam().placement; }
  static Memory memory() { return GetParam().memory; }

  Random random_{20};
};

/// A copy of a vector in that kind of memory, which is written back when it goes.
template <class T>
class Placed {
 public:
  Placed(std::vector<T>& original, [[maybe_unused]] Memory memory)
      : original_(original), data_(original.data()) {
#if STARLING_CUDA
    if (memory == Memory::pageable || original.empty()) return;
    void* copy = nullptr;
    if (memory == Memory::pinned) {
      copy_.reset(copy = allocate_pinned(bytes()),
                  [size = bytes()](void* at) { free_pinned(at, size); });
    } else {
      EXPECT_EQ(
          memory == Memory::device ? cudaMalloc(&copy, bytes()) : cudaMallocManaged(&copy, bytes()),
          0);
      copy_.reset(copy, cudaFree);
    }
    data_ = static_cast<T*>(copy);
    EXPECT_EQ(cudaMemcpy(data_, original.data(), bytes(), cudaMemcpyDefault), cudaSuccess);
#endif
  }
  Placed(const Placed&) = delete;
  Placed& operator=(const Placed&) = delete;

  ~Placed() {
#if STARLING_CUDA
    if (!copy_) return;
    EXPECT_EQ(cudaMemcpy(original_.data(), data_, bytes(), cudaMemcpyDefault), cudaSuccess);
#endif
  }

  [[nodiscard]] std::span<T> span() const { return {data_, original_.size()}; }
  [[nodiscard]] View<T> like(const Dense<T>& a) const { return {data_, a.rows, a.columns, a.ld}; }

 private:
  [[nodiscard]] std::size_t bytes() const { return original_.size() * sizeof(T); }

  std::vector<T>& original_;
  T* data_;
  std::shared_ptr<void> copy_;
};

/// A temporary that lasts for the call that it is an argument of.
template <class T>
struct PlacedDense : Placed<T> {
  PlacedDense(Dense<T>& a, Memory memory) : Placed<T>(a.values, memory), view(this->like(a)) {}
  View<T> view;
};

}  // namespace starling::tests
