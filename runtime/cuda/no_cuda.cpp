// What memory.hpp, gpus.hpp and the engine's GPU functions come to in a build without CUDA.
#include "runtime/cuda/gpus.hpp"
#include "runtime/cuda/producer.hpp"
#include "runtime/engine.hpp"
#include "runtime/memory/memory.hpp"

namespace starling::runtime {
namespace {

[[noreturn]] void refuse_gpu() { throw Error("this build of Starling cannot use a GPU"); }

}  // namespace

Location locate(const void* /*address*/) { return {}; }

void wait_for_stream(void* /*stream*/) {}

void copy_from_device(const void* /*source*/, void* /*target*/, Index /*bytes*/) { refuse_gpu(); }

// NOLINTBEGIN(readability-convert-member-functions-to-static)
void Engine::run_on_gpu(Ledger& /*ledger*/, Tasks /*tasks*/, const Hints& /*hints*/) {
  refuse_gpu();
}

Scratch Engine::allocate_on_gpu(Index /*bytes*/) { refuse_gpu(); }

std::shared_ptr<std::byte> Engine::lend_on_gpu(int /*device*/, Index /*bytes*/) { refuse_gpu(); }

void Engine::copy_with_gpu(const void* /*source*/, void* /*target*/, Index /*bytes*/) {
  refuse_gpu();
}

GpuOutlook Engine::gpu_outlook(Look /*look*/) const { return {}; }

void Engine::wait_for_gpu(int /*device*/) {}

bool Engine::gpu_has_faulted() const { return false; }

void Engine::release_gpu_memory() {}
// NOLINTEND(readability-convert-member-functions-to-static)

bool pin(void* /*pages*/, Index /*bytes*/) noexcept { return false; }

void unpin(void* /*pages*/) noexcept {}

GpuSurvey survey_gpus(Index /*wanted*/, const std::vector<int>& /*order*/,
                      const Partition& /*share*/) {
  return {.none_why = "Starling was built without CUDA"};
}

std::vector<LibraryInfo> cuda_libraries() { return {}; }

}  // namespace starling::runtime
