// One checker for every CUDA library: a failure becomes an `Error` that says where it happened.
#pragma once

#include <cublas_v2.h>
#include <cuda_runtime.h>
#include <cusolverDn.h>
#include <cusparse.h>

#include <memory>
#include <type_traits>

namespace starling::runtime {

/// The caller's position. Not every compiler of CUDA code has `std::source_location`.
struct Here {
  const char* file;
  int line;

  explicit Here(const char* in_file = __builtin_FILE(), int in_line = __builtin_LINE())
      : file(in_file), line(in_line) {}
};

void check(cudaError_t status, Here here = Here());
void check(cublasStatus_t status, Here here = Here());
void check(cusolverStatus_t status, Here here = Here());
void check(cusparseStatus_t status, Here here = Here());

/// For a call that may fail. Leaves no error behind for the caller's `cudaGetLastError`.
bool succeeded(cudaError_t status) noexcept;

template <auto Destroy>
struct Destroyer {
  template <class Handle>
  void operator()(Handle handle) const {
    Destroy(handle);
  }
};

/// Owns a stream, an event or a library's handle.
template <class Handle, auto Destroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroyer<Destroy>>;

using Stream = Owned<cudaStream_t, cudaStreamDestroy>;
using Event = Owned<cudaEvent_t, cudaEventDestroy>;

Stream make_stream(bool high_priority = false);
Event make_event(unsigned flags = cudaEventDefault);
double seconds_between(const Event& start, const Event& end);

struct Bytes;
/// Between two matrices of one shape.
cudaError_t copy_async(const Bytes& source, const Bytes& target, cudaStream_t stream);

}  // namespace starling::runtime
