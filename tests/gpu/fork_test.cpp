// A forked child inherits pointers to GPU memory, and not the memory.
#include <sys/mman.h>
#include <sys/wait.h>

#include "tests/gpu/jobs.hpp"

namespace starling::tests {
namespace {

void expect_a_child_to_refuse(void* memory) {
  const pid_t child = fork();
  if (child == 0) {
    const View<double> lost = view(static_cast<double*>(memory), 4, 4);
    Dense<double> own(4, 4, 1.0);
    std::vector<double> x(4);
    const std::vector<int> counting{0, 1, 2, 3, 4};
    const auto sparse = csr(4, 4, counting.data(), counting.data(), lost.data);
    for (const auto& call : std::vector<std::function<void()>>{
             [&] { gemm(1, lost, lost, 0, own.view()); },
             [&] { gemm(1, own.view(), own.view(), 0, lost); },
             [&] { static_cast<void>(lu(lost)); },
             [&] { static_cast<void>(cholesky(Triangle::lower, lost)); },
             [&] { static_cast<void>(norm(Norm::one, lost)); },
             [&] { static_cast<void>(cg(sparse, own.values.data(), x)); },
             [&] { const Matrix<double> copy(lost); }}) {
      expect_refusal("forked child", call);
    }
    multiply_ones(50, Memory::pageable);
    _exit(testing::Test::HasFailure() ? 1 : 0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

// That is what the host has at the addresses of device memory.
TEST(Fork, AChildRefusesPagesThatItCannotRead) {
  in_new_process([] {
    multiply_ones(50, Memory::pageable);
    expect_a_child_to_refuse(mmap(nullptr, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  });
}

#if STARLING_CUDA
TEST_F(CudaProcess, AForkedChildRefusesItsParentsGpuMemory) {
  in_new_process([] {
    const auto device = take_gpu_memory(4096);
    expect_a_child_to_refuse(device.get());
    system_info();
    expect_a_child_to_refuse(device.get());
  });
}
#endif

}  // namespace
}  // namespace starling::tests
