#include "bindings/lapack/underlying.hpp"

#include <dlfcn.h>
#include <link.h>

#include <array>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <string>
#include <vector>

namespace starling::lapack {
namespace {

const void* library_of(const void* address) {
  Dl_info info{};
  return dladdr(address, &info) != 0 ? info.dli_fbase : nullptr;
}

/// In that library or those that it needs. It stays loaded if it has the symbol.
void* look_in(const char* library, const char* name, int flags) {
  static const char ours = 0;
  void* const handle = dlopen(library, RTLD_LAZY | flags);
  if (handle == nullptr) return nullptr;
  void* const found = dlsym(handle, name);
  if (found != nullptr && library_of(found) != library_of(&ours)) return found;
  dlclose(handle);
  return nullptr;
}

std::vector<std::string> loaded_libraries() {
  std::vector<std::string> names;
  const auto add = [](dl_phdr_info* info, std::size_t /*size*/, void* list) {
    if (*info->dlpi_name != '\0') {
      static_cast<std::vector<std::string>*>(list)->emplace_back(info->dlpi_name);
    }
    return 0;
  };
  dl_iterate_phdr(add, &names);
  return names;
}

void* find_anywhere(const char* name) {
  void* const global = dlsym(RTLD_DEFAULT, name);
  return global != nullptr ? global : find_underlying(name);
}

void set_global(const char* name, int value) {
  if (void* const global = dlsym(RTLD_DEFAULT, name)) *static_cast<int*>(global) = value;
}

}  // namespace

void* find_underlying(const char* name) {
  if (void* const next = dlsym(RTLD_NEXT, name)) return next;
  // An interpreter loads its BLAS with RTLD_LOCAL, out of reach of that search.
  for (const std::string& library : loaded_libraries()) {
    if (void* const found = look_in(library.c_str(), name, RTLD_NOLOAD)) return found;
  }
  // A linker drops the BLAS from a program that calls only routines that we have.
  for (const char* library : {"libblas.so.3", "liblapack.so.3", "libopenblas.so.0"}) {
    if (void* const found = look_in(library, name, 0)) return found;
  }
  return nullptr;
}

bool is_tuned(void* routine) {
  Dl_info info{};
  if (routine == nullptr || dladdr(routine, &info) == 0) return false;
  for (const char* mark :
       {"openblas_get_config", "openblas_get_config64_", "scipy_openblas_get_config",
        "scipy_openblas_get_config64_", "MKL_Get_Version", "bli_info_get_version_str",
        "flexiblas_current_backend"}) {
    if (look_in(info.dli_fname, mark, RTLD_NOLOAD) != nullptr) return true;
  }
  return std::strstr(info.dli_fname, "blis") != nullptr;  // Debian's exports the BLAS alone.
}

bool is_ilp64(void* routine) {
  Dl_info info{};
  if (routine == nullptr || dladdr(routine, &info) == 0) return false;
  void* const search = look_in(info.dli_fname, "isamax_", RTLD_NOLOAD);
  if (search == nullptr) return false;
  // This length is 1 as a 32-bit integer and negative as a 64-bit one, where no entry is found.
  alignas(std::int64_t) const std::array<std::int32_t, 2> length{1, -1};
  const std::int64_t stride = 1;
  const float entry = 1;
  using Search = std::int32_t(const void*, const float*, const void*);
  return reinterpret_cast<Search*>(search)(length.data(), &entry, &stride) == 0;
}

void report_bad_argument(const char* name, int position) {
  using Handler = void (*)(const char*, const int*, std::size_t);
  if (const auto handler = reinterpret_cast<Handler>(find_anywhere("xerbla_"))) {
    return handler(name, &position, std::strlen(name));
  }
  std::fprintf(stderr, "starling: argument %d of %s is invalid\n", position, name);
}

void report_bad_cblas_argument(const char* name, int position) {
  using Handler = void (*)(int, const char*, const char*, ...);
  if (const auto handler = reinterpret_cast<Handler>(find_anywhere("cblas_xerbla"))) {
    return handler(position, name, "");
  }
  report_bad_argument(name, position);
}

InCblas::InCblas(bool row_major) {
  set_global("CBLAS_CallFromC", 1);
  set_global("RowMajorStrg", row_major ? 1 : 0);
}

InCblas::~InCblas() {
  set_global("CBLAS_CallFromC", 0);
  set_global("RowMajorStrg", 0);
}

}  // namespace starling::lapack
