#include "bench/scalapack.hpp"

#include <dlfcn.h>

#include "bench/race.hpp"

namespace starling::bench {
namespace {

void* scalapack_library() {
  static void* const library = [] {
    for (const char* name :
         {"libscalapack-openmpi.so.2.2", "libscalapack-openmpi.so", "libscalapack.so"}) {
      if (void* const loaded = dlopen(name, RTLD_NOW)) return loaded;
    }
    return static_cast<void*>(nullptr);
  }();
  return library;
}

template <class... Arguments>
void call_scalapack(const char* name, Arguments... arguments) {
  void* const routine = dlsym(scalapack_library(), name);
  if (routine == nullptr) throw Error(std::string("ScaLAPACK has no ") + name);
  reinterpret_cast<void (*)(Arguments...)>(routine)(arguments...);
}

}  // namespace

bool Scalapack::is_installed() { return scalapack_library() != nullptr; }

Scalapack::Scalapack(const BlockCyclic& layout, int ranks) : layout_(layout) {
  if (const char* name = "openblas_set_num_threads"; dlsym(scalapack_library(), name) != nullptr) {
    call_scalapack(name, std::max(system_info().allowed_cores, 1));
  }
  const int rows = static_cast<int>(layout.grid_rows);
  call_scalapack("Cblacs_get", -1, 0, &context_);
  call_scalapack("Cblacs_gridinit", &context_, "Row", rows, ranks / rows);
}

// NOLINTNEXTLINE(bugprone-exception-escape): a library that makes grids can free them
Scalapack::~Scalapack() { call_scalapack("Cblacs_gridexit", context_); }

template <class T>
std::array<int, 9> Scalapack::descriptor(const DistributedMatrix<T>& a) const {
  const auto small = [](Index value) { return static_cast<int>(value); };
  return {1,
          context_,
          small(a.distribution().rows()),
          small(a.distribution().columns()),
          small(layout_.block_rows),
          small(layout_.block_columns),
          0,
          0,
          small(std::max<Index>(a.local().ld, 1))};
}

template <class T>
void Scalapack::gemm(const DistributedMatrix<T>& a, const DistributedMatrix<T>& b,
                     const DistributedMatrix<T>& c) const {
  const std::array shape = descriptor(c);  // All three are square, and alike.
  const int first = 1;
  const T one = 1;
  call_scalapack(by_precision<T>("psgemm_", "pdgemm_"), "N", "N", &shape[2], &shape[2], &shape[2],
                 &one, a.local().data, &first, &first, shape.data(), b.local().data, &first, &first,
                 shape.data(), &one, c.local().data, &first, &first, shape.data());
}

template <class T>
std::vector<int> Scalapack::getrf(const DistributedMatrix<T>& a) const {
  const std::array shape = descriptor(a);
  const int first = 1;
  int info = 0;
  std::vector<int> pivots(a.local().rows + layout_.block_rows);
  call_scalapack(by_precision<T>("psgetrf_", "pdgetrf_"), &shape[2], &shape[3], a.local().data,
                 &first, &first, shape.data(), pivots.data(), &info);
  pivots.resize(a.local().rows);
  return pivots;
}

#define INSTANTIATE(T)                                                                    \
  template void Scalapack::gemm(const DistributedMatrix<T>&, const DistributedMatrix<T>&, \
                                const DistributedMatrix<T>&) const;                       \
  template std::vector<int> Scalapack::getrf(const DistributedMatrix<T>&) const;
INSTANTIATE(float)
INSTANTIATE(double)

}  // namespace starling::bench
