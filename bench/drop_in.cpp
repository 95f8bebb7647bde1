// A program that was built for the system's BLAS, run with and without a preloaded library.
#include <dlfcn.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>

#include "bench/race.hpp"

namespace starling::bench {
namespace {

std::filesystem::path library_holding(const char* symbol, void* scope = RTLD_DEFAULT) {
  Dl_info info{};
  if (dladdr(dlsym(scope, symbol), &info) == 0) {
    throw Error(fmt::format("no library has {}", symbol));
  }
  return info.dli_fname;
}

std::string for_shell(const std::string& text) {
  std::string quoted = "'";
  for (const char c : text) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

class BlasUser {
 public:
  BlasUser(const char* routine, const Setting& setting)
      : folder_(library_holding("starling_version").parent_path()),
        command_(fmt::format("{} {} {} {}", for_shell(folder_ / "starling/blas_user"), routine,
                             setting.n, setting.repeat + 1)),
        repeat_(setting.repeat),
        bound_(16 * static_cast<double>(setting.n) * std::numeric_limits<double>::epsilon()) {}

  /// `variables` are assignments, as a shell takes them before a command.
  [[nodiscard]] Timing time(const std::string& name, const std::string& variables) const {
    Timing timing{.name = name};
    FILE* const output = popen((variables + " " + command_).c_str(), "re");
    if (output == nullptr) throw Error("cannot run " + command_);
    std::array<char, 1024> line{};
    while (std::fgets(line.data(), line.size(), output) != nullptr) {
      char* rest = nullptr;
      const double seconds = std::strtod(line.data(), &rest);
      if (rest == line.data()) continue;  // NVBLAS has its say too.
      const double error = std::strtod(rest, nullptr);
      timing.runs.push_back(seconds);
      timing.right = timing.right && error <= bound_;
      if (!(error <= timing.error)) timing.error = error;
    }
    if (pclose(output) != 0 || std::ssize(timing.runs) != repeat_ + 1) {
      throw Error(fmt::format("{} failed under {}", command_, name));
    }
    timing.seconds = median_after_first(timing.runs);
    return timing;
  }

  [[nodiscard]] Timing time_drop_in(Index tile) const {
    return time(
        "Starling, preloaded",
        fmt::format("{} LD_PRELOAD={}", tile > 0 ? fmt::format("STARLING_TILE={}", tile) : "",
                    for_shell(folder_ / "libstarling_lapack.so.0")));
  }

 private:
  std::filesystem::path folder_;
  std::string command_;
  int repeat_;
  double bound_;
};

Timing time_nvblas(const BlasUser& program, const std::filesystem::path& nvblas, int tile,
                   bool pins) {
  // A file without a name, which the child inherits.
  const std::unique_ptr<FILE, int (*)(FILE*)> settings(fdopen(memfd_create("nvblas", 0), "w"),
                                                       std::fclose);
  if (!settings) throw Error("cannot write NVBLAS's settings");
  fmt::print(settings.get(),
             "NVBLAS_LOGFILE /dev/null\nNVBLAS_CPU_BLAS_LIB {}\nNVBLAS_GPU_LIST ALL\n"
             "NVBLAS_TILE_DIM {}\n{}",
             library_holding("openblas_get_config", dlopen("libopenblas.so.0", RTLD_LAZY)).string(),
             tile, pins ? "NVBLAS_AUTOPIN_MEM_ENABLED\n" : "");
  std::fflush(settings.get());
  Timing timing = program.time("NVBLAS, best setting",
                               fmt::format("NVBLAS_CONFIG_FILE=/proc/self/fd/{} LD_PRELOAD={}",
                                           fileno(settings.get()), for_shell(nvblas)));
  timing.note = fmt::format("tile {}, {}", tile, pins ? "pinning" : "no pinning");
  return timing;
}

/// The best tile with pinning, and then that tile without.
Timing time_best_nvblas(const BlasUser& program, const std::filesystem::path& nvblas) {
  int best_tile = 2048;
  Timing best = time_nvblas(program, nvblas, best_tile, true);
  const auto attempt = [&](int tile, bool pins) {
    const Timing timing = time_nvblas(program, nvblas, tile, pins);
    if (!best.right || (timing.right && timing.seconds >= best.seconds)) return;
    best = timing;
    best_tile = tile;
  };
  for (const int tile : {4096, 8192}) attempt(tile, true);
  attempt(best_tile, false);
  return best;
}

/// Named like the toolkit's cuBLAS, and beside it.
std::filesystem::path find_nvblas() {
  std::filesystem::path path = library_holding("cublasCreate_v2");
  std::string name = path.filename();
  path.replace_filename(name.replace(0, std::strlen("libcu"), "libnv"));
  if (!exists(path)) throw Error("NVBLAS is missing: " + path.string() + "; see --peers");
  return path;
}

Race race_drop_in(bool is_gemm, const Setting& setting) {
  if (setting.where != Where::pageable || setting.rivals != Rivals::peers ||
      !setting.trace.empty()) {
    throw ArgumentError(
        "the drop-in's benchmarks take no --where, --placements, --slow-gpu or --trace");
  }
  const auto n = static_cast<double>(setting.n);
  check_fits((is_gemm ? 3 : 1) * n * n * sizeof(double));
  const BlasUser program(is_gemm ? "gemm" : "gesv", setting);
  Race race{.title = title(is_gemm ? "dgemm_" : "dgesv_", setting, sizeof(double)),
            .flops = is_gemm ? 2 * n * n * n : (2 * n / 3 + 2) * n * n};
  race.enter(program.time_drop_in(setting.tile), setting);
  if (is_gemm && setting.has_gpu && setting.wants("NVBLAS, best setting")) {
    race.enter(time_best_nvblas(program, find_nvblas()), setting);
  }
  if (const char* name = "OpenBLAS, threaded"; setting.wants(name)) {
    race.enter(program.time(name, ""), setting);
  }
  return race;
}

}  // namespace

Race race_dgemm(const Setting& setting) { return race_drop_in(true, setting); }

Race race_dgesv(const Setting& setting) { return race_drop_in(false, setting); }

}  // namespace starling::bench
