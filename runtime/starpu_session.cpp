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

#include "runtime/quota.hpp"
#include "runtime/tasks/starpu_task.hpp"
#include "runtime/tasks/team.hpp"

namespace starling::runtime {
namespace {

/// Null for an empty one too, as in our StarPU.
const char* text_from(const char* variable) {
  const char* text = std::getenv(variable);
  return text != nullptr && *text != '\0' ? text : nullptr;
}

Index number_from(const char* variable, Index otherwise, Index least = 0) {
  const char* text = text_from(variable);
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

Arithmetic arithmetic_from_environment() {
  const char* text = text_from("STARLING_ARITHMETIC");
  if (text == nullptr) return Arithmetic::automatic;
  constexpr std::array<std::string_view, 3> names{"automatic", "native", "emulated"};
  const auto* const found = std::ranges::find(names, text);
  if (found != names.end()) return static_cast<Arithmetic>(found - names.begin());
  throw ArgumentError(
      fmt::format("STARLING_ARITHMETIC must be automatic, native or emulated, not '{}'", text));
}

std::string checked_scheduler(const char* wished) {
  if (const char* variable = text_from("STARPU_SCHED")) wished = variable;
  std::string name = wished != nullptr ? wished : "dmdas";
  // StarPU's others abort or hang on tasks that only some workers of a kind may run.
  const std::string known = " dmdas dmda dmdar dmdap dmdasd dm lws ws eager prio random ";
  const bool listed = name.find(' ') == std::string::npos &&
                      known.find(fmt::format(" {} ", name)) != std::string::npos;
  if (listed || text_from("STARPU_SCHED_LIB") != nullptr) return name;
  throw ArgumentError(
      fmt::format("Starling cannot run under the scheduler '{}'; STARPU_SCHED takes{}", name,
                  known.substr(0, known.size() - 1)));
}

/// The hardware threads that workers get in turn. StarPU's own choice leaves the mask unless that
/// is one run in hwloc's order, and takes all cores to have equally many threads.
std::vector<unsigned> seats_for_workers(const Topology& topology, Index threads_per_core) {
  std::vector<unsigned> seats;
  Index widest = 0;
  for (const std::vector<unsigned>& threads : topology.hardware_threads()) {
    widest = std::max(widest, std::ssize(threads));
    std::copy_n(threads.begin(), std::min(threads_per_core, std::ssize(threads)),
                std::back_inserter(seats));
  }
  if (threads_per_core > std::max<Index>(widest, 1)) {
    throw ArgumentError(fmt::format(
        "STARPU_NTHREADS_PER_CORE is {}, and no core has more than {} that we may run on",
        threads_per_core, widest));
  }
  return seats;
}

bool variables_place_workers() {
  return text_from("STARPU_WORKERS_CPUID") != nullptr ||
         text_from("STARPU_WORKERS_COREID") != nullptr ||
         starpu_getenv_number("STARPU_WORKERS_GETBIND") == 0 ||
         starpu_getenv_number("STARPU_USE_NUMA") > 0;
}

Affinity cpus_of_bound_workers() {
  std::vector<int> cpus;
  for (int id = 0; id < static_cast<int>(starpu_worker_get_count()); ++id) {
    if (starpu_worker_get_type(id) != STARPU_CPU_WORKER) continue;
    const int cpu = starpu_cpu_os_index(starpu_worker_get_bindid(id));
    if (cpu >= 0) cpus.push_back(cpu);
  }
  return Affinity(cpus);
}

#ifdef STARPU_HAS_STARLING_PATCHES
void prepare_starpu(Index workers_per_gpu, bool binds, const GpuSurvey& survey) {
  // Never freed: StarPU may ask until the process ends.
  static auto& defaults = *new std::map<std::string, std::string, std::less<>>;
  defaults = {{"STARPU_SILENT", "1"},
              {"STARPU_BUS_SAMPLING", "0"},
              {"STARPU_MPI_NOBIND", "1"},
              {"STARPU_WORKERS_NOBIND", binds ? "0" : "1"},
              // Otherwise idle moments send home tiles that the next task changes again.
              {"STARPU_MINIMUM_CLEAN_BUFFERS", "0"},
              {"STARPU_NWORKER_PER_CUDA", std::to_string(workers_per_gpu)}};
  if (text_from("STARPU_CUDA_THREAD_PER_DEV") == nullptr) {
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
void prepare_starpu(Index /*workers_per_gpu*/, bool /*binds*/, const GpuSurvey& survey) {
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

// The process whose session runs. A forked child inherits it, and perhaps a mutex that is locked.
std::atomic<pid_t> session_process = 0;
std::mutex session_ending;

int idle_hook = -1;
thread_local double idle_since = 0;
std::atomic<bool> yields_when_idle = false;

unsigned nap_when_idle(void* /*argument*/) {
  constexpr double seconds_awake = 300e-6;
  Team::make_way();
  if (idle_since == 0) idle_since = now();
  if (now() - idle_since > seconds_awake) {
    std::this_thread::sleep_for(std::chrono::microseconds(40));
  } else if (yields_when_idle) {
    std::this_thread::yield();
  }
  return 1;
}

// It waits until no worker is looking at the hooks, which among many that run never happens.
void remove_idle_hook() {
  if (idle_hook >= 0) starpu_idle_hook_deregister(std::exchange(idle_hook, -1));
}

void shut_down_starpu() {
  starpu_shutdown();
  remove_idle_hook();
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
      arithmetic(arithmetic_from_environment()),
      calibrate(number_from("STARPU_CALIBRATE", -1)) {
  gpus = gpus < 0 ? STARPU_MAXCUDADEVS : std::min<Index>(gpus, STARPU_MAXCUDADEVS);
  number_from("STARPU_LIMIT_CUDA_MEM", 0, 1);
  for (const char* variable : {"STARPU_DISABLE_KERNELS", "STARPU_SIMGRID"}) {
    if (number_from(variable, 0) == 0) continue;
    throw ArgumentError(fmt::format("{} must be 0, or StarPU would compute nothing", variable));
  }
}

void check_variables_of(const std::function<void()>& start,
                        [[maybe_unused]] const std::function<void()>& stop) {
#ifdef STARPU_HAS_STARLING_PATCHES
  static std::mutex mutex;  // Workers read variables too, as they start.
  static std::string* first = nullptr;
  std::string refusal;
  first = &refusal;
  starpu_getenv_refused = [](const char* variable, const char* expected) {
    const std::lock_guard lock(mutex);
    if (!first->empty()) return;
    *first = fmt::format("{} must be {}, not '{}'", variable, expected, starpu_getenv(variable));
  };
  const auto unhook = [](std::string* /*refusal*/) { starpu_getenv_refused = nullptr; };
  const std::unique_ptr<std::string, decltype(unhook)> hooked(first, unhook);
  start();
  if (refusal.empty()) return;
  stop();
  throw ArgumentError(refusal);
#else
  start();
#endif
}

StarpuSession::StarpuSession(const Wishes& wishes, const Topology& topology, int allowed_cores,
                             const GpuSurvey& survey)
    : started_by_caller_(starpu_is_initialized() != 0),
      cpus_of_cpu_workers_(Affinity::of_this_thread()) {
  const Index gpus = std::ssize(survey.chosen);
  Index workers_per_gpu = allowed_cores >= 2 * gpus + 2 ? 2 : 1;
  if (wishes.workers_per_gpu > 0) workers_per_gpu = wishes.workers_per_gpu;
  const Index threads_per_core = number_from("STARPU_NTHREADS_PER_CORE", 1, 1);
  const std::vector<unsigned> seats = seats_for_workers(topology, threads_per_core);
  const Index allowed = std::min(allowed_cores * threads_per_core, std::ssize(seats));
  const Index spare = std::max<Index>(allowed - gpus * workers_per_gpu, 1);
  const Index cpu_workers =
      std::min<Index>(wishes.cpu_workers < 0 ? spare : wishes.cpu_workers, STARPU_MAXCPUS);
  if (cpu_workers == 0 && gpus == 0 && !started_by_caller_) {
    throw ArgumentError(
        "no CPU worker was asked for (STARPU_NCPU=0), and there is no GPU to use: " +
        survey.none_why);
  }
  require_room(2 * cpu_workers + gpus * workers_per_gpu);  // The team has a thread for each too.
  require_threads(cpu_workers + gpus * workers_per_gpu);
  // Where seats are left over, other processes may be using any of them, and only the kernel knows
  // which are free. Where there are too few, it evens out the load.
  const bool fills_seats = cpu_workers + gpus * workers_per_gpu == std::ssize(seats);

  int status = 0;
  const auto start = [&] {
    if (!started_by_caller_) {
      prepare_starpu(workers_per_gpu, fills_seats || variables_place_workers(), survey);
    }
    starpu_conf configuration;
    starpu_conf_init(&configuration);
    configuration.precedence_over_environment_variables = 1;  // `wishes` has read them.
    configuration.sched_policy_name = wishes.scheduler.c_str();
    configuration.ncpus = narrow(cpu_workers);
    configuration.ncuda = narrow(gpus);
    configuration.calibrate = 0;  // Ours to honour, since the models are ours.
    configuration.nopencl = configuration.nhip = 0;
    configuration.use_explicit_workers_cuda_gpuid = 1;
    std::copy(survey.chosen.begin(), survey.chosen.end(), configuration.workers_cuda_gpuid);
    if (!seats.empty() && starpu_getenv_number("STARPU_WORKERS_GETBIND") != 0) {
      configuration.use_explicit_workers_bindid = 1;
      for (std::size_t i = 0; i < STARPU_NMAXWORKERS; ++i) {
        configuration.workers_bindid[i] = seats[i % seats.size()];
      }
    }
    configuration.catch_signals = starpu_getenv_number_default("STARPU_CATCH_SIGNALS", 0);
    // First, or the workers that have started would spin on the cores that the others need for it.
    if (!started_by_caller_) idle_hook = starpu_idle_hook_register(nap_when_idle, nullptr);
    status = starpu_init(&configuration);
    if (status != 0) remove_idle_hook();
    if (status == 0 && starpu_getenv_number("STARPU_WORKERS_NOBIND") <= 0) {
      cpus_of_cpu_workers_ = cpus_of_bound_workers();
    }
  };
  check_variables_of(start, [&] {
    if (status == 0) shut_down_starpu();
  });
  if (status == -ENODEV) {
    throw ArgumentError("STARPU_RESERVE_NCPU or STARPU_MAIN_THREAD_BIND leaves no worker");
  }
  if (status != 0) throw Error(fmt::format("StarPU could not start: {}", std::strerror(-status)));
  session_process = getpid();
  reset_starpu_codelet();
}

StarpuSession::~StarpuSession() {
  wake();
  const std::lock_guard lock(session_ending);
  shut_down_starpu();
  session_process = 0;
}

bool StarpuSession::has_unfinished_tasks() {
  if (session_process != getpid()) return false;
  const std::lock_guard lock(session_ending);
  return session_process != 0 && starpu_task_nsubmitted() > 0;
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
