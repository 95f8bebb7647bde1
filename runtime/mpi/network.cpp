#include "runtime/mpi/network.hpp"

#include <dlfcn.h>

#include <filesystem>

#include "runtime/guest.hpp"

namespace starling::runtime {

std::unique_ptr<Network> Network::connect(std::optional<int> communicator) {
  if (STARLING_MPI == 0) throw Error("Cluster: this Starling was built without MPI");
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(&Network::connect), &self);
  const auto path =
      std::filesystem::path(self.dli_fname).parent_path() / "starling" / "libstarling_mpi.so";
  // MPI's own plug-ins look for its symbols.
  if (holds_loader_lock()) throw Error("Cluster: cannot be made during dlopen");
  void* const library = dlopen(path.c_str(), RTLD_NOW | RTLD_GLOBAL);
  void* const entry = library != nullptr ? dlsym(library, "starling_connect_mpi") : nullptr;
  if (entry == nullptr) throw Error(std::string("Cluster: cannot load MPI: ") + dlerror());
  return std::unique_ptr<Network>(reinterpret_cast<decltype(&starling_connect_mpi)>(entry)(
      communicator ? &*communicator : nullptr));
}

}  // namespace starling::runtime
