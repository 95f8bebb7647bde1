// What memory.hpp and gpus.hpp come to in a build without CUDA.
#include "runtime/gpus.hpp"
#include "runtime/memory.hpp"

namespace starling::runtime {

Location locate(const void* /*address*/) { return {}; }

void wait_for_producer(const Location& /*location*/, void* /*stream*/) {}

void copy_from_device(const void* /*source*/, void* /*target*/, Index /*bytes*/) {
  throw Error("this build of Starling cannot read GPU memory");
}

bool pin(void* /*pages*/, Index /*bytes*/) noexcept { return false; }

void unpin(void* /*pages*/) noexcept {}

GpuSurvey survey_gpus(Index /*wanted*/, const std::vector<int>& /*order*/) {
  return {.none_why = "Starling was built without CUDA"};
}

std::vector<LibraryInfo> cuda_libraries() { return {}; }

}  // namespace starling::runtime
