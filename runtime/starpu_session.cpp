#include "runtime/starpu_session.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <starpu.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <charconv>
#include <cstdlib>
#include <cstring>
#include <map>
#include <sstream>
#include <thread>

#include "runtime/starpu_task.hpp"
#include "runtime/team.hpp"

namespace starling::runtime {
namespace {

Index number_from(const char* variable, Index otherwise, Index least = 0) {
  const char* text = std::getenv(variable);
  if (text == nullptr) return otherwise;
  const char* end = text + std::strlen(text);
  int value = 0;
  const auto parsed = std::from_chars(text, end, value);
  if (parsed.ec != std::errc() || parsed.ptr != end || value < least) {
    throw ArgumentError(
        fmt::format("{} must be a whole number of at least {}, not '{}'", variable, least, text));
  }
  return value;
}

std::vector<int> gpu_order_from_environment() {
  const char* text = std::getenv("STARPU_WORKERS_CUDAID");
  std::istringstream numbers(text != nullptr ? text : "");
  std::vector<int> order;
  for (int device = 0; numbers >> device && device >= 0;) order.push_back(device);
  if (!numbers.eof()) {
    throw ArgumentError("STARPU_WORKERS_CUDAID must be GPU numbers with spaces between them");
  }
  return order;
}

std::string checked_scheduler(const char* wished) {
  const char* variable = std::getenv("STARPU_SCHED");
  if (variable != nullptr && *variable != '\0') wished = variable;
  std::string name = wished != nullptr ? wished : "dmdas";
  // StarPU's others abort or hang on tasks that only some workers of a kind may run.
  const std::string known = " dmdas dmda dmdar dmdap dmdasd dm lws ws eager prio random ";
  const bool listed = name.find(' ') == std::string::npos &&
                      known.find(fmt::format(" {} ", name)) != std::string::npos;
  if (listed || std::getenv("STARPU_SCHED_LIB") != nullptr) return name;
  throw ArgumentError(
      fmt::format("Starling cannot run under the scheduler '{}'; STARPU_SCHED takes{}", name,
                  known.substr(0, known.size() - 1)));
}

#ifdef STARPU_HAS_STARLING_PATCHES
void prepare_starpu(Index workers_per_gpu, const GpuSurvey& survey) {
  // Never freed: StarPU may ask until the process ends.
  static auto& defaults = *new std::map<std::string, std::string, std::less<>>;
  defaults = {{"STARPU_SILENT", "1"},
              {"STARPU_BUS_SAMPLING", "0"},
              {"STARPU_MPI_NOBIND", "1"},
              // Otherwise idle moments send home tiles that the next task changes again.
              {"STARPU_MINIMUM_CLEAN_BUFFERS", "0"},
              {"STARPU_NWORKER_PER_CUDA", std::to_string(workers_per_gpu)}};
  if (std::getenv("STARPU_CUDA_THREAD_PER_DEV") == nullptr) {
    defaults.emplace("STARPU_CUDA_THREAD_PER_WORKER", "1");
  }
  // StarPU keeps up to four empty 32 MiB pools for small tiles, which count against the cap and
  // cannot be evicted. Under a small cap, a larger tile would wait for ever.
  constexpr Index room_for_pools = 1024;
  for (const int device : survey.chosen) {
    // StarPU's cap is a share of all memory, free or not. The rest is for the libraries' workspace.
    const Gpu& gpu = survey.gpus[device];
    const Index mebibytes = std::max<Index>((gpu.free_bytes >> 20) * 9 / 10 - 400, 64);
    const std::string cap = fmt::format("STARPU_LIMIT_CUDA_{}_MEM", device);
    defaults[cap] = std::to_string(mebibytes);
    if (number_from("STARPU_LIMIT_CUDA_MEM", number_from(cap.c_str(), mebibytes)) <
        room_for_pools) {
      defaults.emplace("STARPU_SUBALLOCATOR", "0");
    }
    defaults[fmt::format("STARPU_CUDA_{}_NUMA", device)] =
        std::to_string(std::max(gpu.info.numa_node, 0));
  }
  starpu_getenv_fallback = [](const char* variable) -> char* {
    const auto entry = defaults.find(std::string_view(variable));
    return entry != defaults.end() ? entry->second.data() : nullptr;
  };
}
#else
// On its first run on a machine, an unpatched StarPU samples the bus and resets every GPU, which
// would destroy the caller's buffers. So it has that first run in a process of its own.
void prepare_starpu(Index /*workers_per_gpu*/, const GpuSurvey& survey) {
  if (survey.gpus.empty()) return;
  std::string program = STARLING_STARPU_SAMPLER;
  std::array<char*, 2> arguments{program.data(), nullptr};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  pid_t child = 0;
  int status = posix_spawn(&child, program.c_str(), &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (status != 0 || waitpid(child, &status, 0) != child || status != 0) {
    throw Error(program + " failed, so StarPU could not sample the bus safely");
  }
}
#endif

thread_local double idle_since = 0;
std::atomic<bool> naps_allowed = false;
std::atomic<bool> yields_when_idle = false;

unsigned nap_when_idle(void* /*argument*/) {
  constexpr double seconds_awake = 300e-6;
  Team::make_way();
  if (idle_since == 0) idle_since = now();
  if (naps_allowed && now() - idle_since > seconds_awake) {
    std::this_thread::sleep_for(std::chrono::microseconds(40));
  } else if (yields_when_idle) {
    std::this_thread::yield();
  }
  return 1;
}

}  // namespace

bool is_on_a_worker() { return starpu_worker_get_id() >= 0; }

void note_cpu_worker_busy() { idle_since = 0; }

void share_cores_with_network(bool shares) { yields_when_idle = shares; }

Wishes::Wishes(const RuntimeOptions& options)
    : cpu_workers(number_from("STARPU_NCPU", number_from("STARPU_NCPUS", options.cpu_workers))),
      gpus(number_from("STARPU_NCUDA", options.gpus)),
      gpu_order(gpu_order_from_environment()),
      workers_per_gpu(number_from("STARPU_NWORKER_PER_CUDA", -1, 1)),
      scheduler(checked_scheduler(options.scheduler)),
      calibrate(number_from("STARPU_CALIBRATE", -1)) {
  gpus = gpus < 0 ? STARPU_MAXCUDADEVS : std::min<Index>(gpus, STARPU_MAXCUDADEVS);
  for (const char* variable : {"STARPU_RESERVE_NCPU", "STARPU_SILENT"}) {
    number_from(variable, 0);
  }
  number_from("STARPU_LIMIT_CUDA_MEM", 0, 1);
}

StarpuSession::StarpuSession(const Wishes& wishes, int allowed_cores, const GpuSurvey& survey)
    : started_by_caller_(starpu_is_initialized() != 0) {
  const Index gpus = std::ssize(survey.chosen);
  Index workers_per_gpu = allowed_cores >= 2 * gpus + 2 ? 2 : 1;
  if (wishes.workers_per_gpu > 0) workers_per_gpu = wishes.workers_per_gpu;
  const Index spare_cores = std::max<Index>(allowed_cores - gpus * workers_per_gpu, 1);
  const Index cpu_workers = wishes.cpu_workers < 0 ? spare_cores : wishes.cpu_workers;
  if (cpu_workers == 0 && gpus == 0 && !started_by_caller_) {
    throw ArgumentError(
        "no CPU worker was asked for (STARPU_NCPU=0), and there is no GPU to use: " +
        survey.none_why);
  }
  if (!started_by_caller_) prepare_starpu(workers_per_gpu, survey);

  starpu_conf configuration;
  starpu_conf_init(&configuration);
  configuration.precedence_over_environment_variables = 1;  // `wishes` has read them.
  configuration.sched_policy_name = wishes.scheduler.c_str();
  configuration.ncpus = narrow(std::min<Index>(cpu_workers, STARPU_MAXCPUS));
  configuration.ncuda = narrow(gpus);
  configuration.calibrate = 0;  // Ours to honour, since the models are ours.
  configuration.nopencl = configuration.nhip = 0;
  configuration.use_explicit_workers_cuda_gpuid = 1;
  std::copy(survey.chosen.begin(), survey.chosen.end(), configuration.workers_cuda_gpuid);
  configuration.catch_signals = narrow(number_from("STARPU_CATCH_SIGNALS", 0));
  if (const int status = starpu_init(&configuration); status != 0) {
    throw Error(fmt::format("StarPU could not start: {}", std::strerror(-status)));
  }
  reset_starpu_codelet();
  naps_allowed = true;
  if (!started_by_caller_) idle_hook_ = starpu_idle_hook_register(nap_when_idle, nullptr);
}

StarpuSession::~StarpuSession() {
  wake();
  // Removing the hook waits for a moment when no worker is in it, so the naps must end first.
  naps_allowed = false;
  if (idle_hook_ >= 0) starpu_idle_hook_deregister(idle_hook_);
  starpu_shutdown();
}

void StarpuSession::wake() {
  const std::lock_guard lock(mutex_);
  if (users_++ == 0 && !started_by_caller_) starpu_resume();
}

void StarpuSession::let_sleep() {
  const std::lock_guard lock(mutex_);
  if (--users_ == 0 && !started_by_caller_) starpu_pause();
}

LibraryInfo StarpuSession::library() {
  int major = 0;
  int minor = 0;
  int release = 0;
  starpu_get_version(&major, &minor, &release);
#ifdef STARPU_HAS_STARLING_PATCHES
  return {"StarPU", fmt::format("{}.{}.{}, patched", major, minor, release)};
#else
  return {"StarPU", fmt::format("{}.{}.{}", major, minor, release)};
#endif
}

}  // namespace starling::runtime
