#include "runtime/cuda/cuda_check.hpp"

#include <fmt/format.h>

#include <string_view>

#include <starling/types.hpp>

namespace starling::runtime {
namespace {

[[noreturn]] void fail(std::string_view library, std::string_view cause, Here here) {
  std::string_view file = here.file;
  file.remove_prefix(file.rfind('/') + 1);
  throw Error(fmt::format("{} failed at {}:{}: {}", library, file, here.line, cause));
}

}  // namespace

bool succeeded(cudaError_t status) noexcept {
  if (status != cudaSuccess) cudaGetLastError();
  return status == cudaSuccess;
}

void check(cudaError_t status, Here here) {
  if (!succeeded(status)) fail("CUDA", cudaGetErrorString(status), here);
}

void check(cublasStatus_t status, Here here) {
  if (status != CUBLAS_STATUS_SUCCESS) fail("cuBLAS", cublasGetStatusString(status), here);
}

void check(cusolverStatus_t status, Here here) {
  if (status == CUSOLVER_STATUS_SUCCESS) return;
  fail("cuSOLVER", fmt::format("status {}", static_cast<int>(status)), here);
}

void check(cusparseStatus_t status, Here here) {
  if (status != CUSPARSE_STATUS_SUCCESS) fail("cuSPARSE", cusparseGetErrorString(status), here);
}

Stream make_stream(bool high_priority) {
  int lowest = 0;
  int highest = 0;
  check(cudaDeviceGetStreamPriorityRange(&lowest, &highest));
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking,
                                     high_priority ? highest : lowest));
  return Stream(stream);
}

Event make_event(unsigned flags) {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, flags));
  return Event(event);
}

double seconds_between(const Event& start, const Event& end) {
  float milliseconds = 0;
  return succeeded(cudaEventElapsedTime(&milliseconds, start.get(), end.get()))
             ? 1e-3 * milliseconds
             : 0;
}

}  // namespace starling::runtime
