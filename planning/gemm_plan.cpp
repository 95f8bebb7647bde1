#include "planning/gemm_plan.hpp"

#include <cmath>

#include "codelets/blas/gemm.hpp"
#include "codelets/elementwise/scale_add.hpp"
#include "planning/choose.hpp"
#include "planning/gemm_stream.hpp"

namespace starling::planning {
namespace {

using algorithms::Box;

class GemmRoutes final : public Routes<GemmPlan> {
 public:
  GemmRoutes(const Planner& planner, const GemmProblem& problem, const Kernel& kernel,
             const Kernel& emulated, Cost (*cost_of)(Index, Index, Index), double element_bytes)
      : Routes(planner),
        problem_(problem),
        size_(problem.size),
        kernel_(kernel),
        emulated_(emulated),
        cost_(cost_of),
        element_bytes_(element_bytes) {}

  [[nodiscard]] GemmPlan best() const {
    if (problem_.reproducible) return by_fixed_rule();
    return choose({problem_.may_run_directly, residence(), problem_.bytes_to_pin, false, true});
  }

 private:
  /// cuBLAS from the calling thread. Block columns of a host's C come back while later ones go up.
  [[nodiscard]] Candidate resident() const override {
    const double one_way = planner_.copy_inline(problem_.c, bytes(size_.i, size_.j));
    // The cores must unpack a pageable C anyway. A pinned one needs several to keep up with the
    // bus.
    const bool adds_on_host = problem_.reads_c && one_way > 0 &&
                              (problem_.c == MemoryKind::pageable ||
                               (planner_.team_size() >= 8 && bytes(size_.i, size_.j) >= (4 << 20)));
    const double up = planner_.copy_inline(problem_.a, bytes(size_.i, size_.k)) +
                      planner_.copy_inline(problem_.b, bytes(size_.k, size_.j)) +
                      (problem_.reads_c && !adds_on_host ? one_way : 0);
    if (std::isinf(up + one_way)) return {};
    // The last piece's way back is not hidden, and each piece costs the bus as much as these do.
    const double piece_bytes = adds_on_host ? 128 << 10 : 512 << 10;
    const double wanted = one_way > 0 ? std::sqrt(bytes(size_.i, size_.j) / piece_bytes) : 1;
    const Index pieces = std::max<Index>(std::lround(wanted), 1);
    const Box tile{size_.i, even_piece(size_.j, divide_up(size_.j, pieces), 64), size_.k};
    const double product =
        std::min(planner_.body(kernel_, Processor::cuda, cost(size_)), by_emulation(size_));
    const double longest = std::max({up, product, one_way});
    GemmPlan result = plan(Route::resident, tile,
                           planner_.overhead(Processor::cuda) + longest +
                               (up + product + one_way - longest) / real_of(counts(tile).j),
                           {.direct = true, .placement = Placement::gpu});
    result.schedule.adds_on_host = adds_on_host;
    return result;
  }

  /// The shapes alone decide the processor, the tiles and the chains, and so the order of every
  /// sum.
  [[nodiscard]] GemmPlan by_fixed_rule() const {
    constexpr double flops_for_gpu = 2e8;
    if (planner_.gpus() > 0 && (planner_.cores() == 0 || cost(size_).flops >= flops_for_gpu)) {
      GemmPlan result = streamed(has_tile() ? given_tile() : cube_of(2048));
      result.policy.placement = Placement::gpu;
      return result;
    }
    const Box usual{even_piece(size_.i, 512, 16), even_piece(size_.j, 512, 16),
                    even_piece(size_.k, 4096, 16)};
    GemmPlan result =
        plan(Route::cpu, has_tile() ? given_tile() : usual, 0, {.placement = Placement::cpu});
    result.policy.direct =
        problem_.may_run_directly && !residence().any_on_device && volume(counts(result.tile)) == 1;
    result.schedule.workers = 32;
    return result;
  }

  /// With a block of C for each member of the team, unless the call is too short to share, or so
  /// long that it would not feel the workers' waking.
  [[nodiscard]] GemmPlan direct() const override {
    constexpr double least_piece = 6e-6;
    constexpr double hand_over = 4e-6;
    const double serial = planner_.prior(kernel_, Processor::cpu, cost(size_));
    const double cores = real_of(planner_.cores());
    const bool is_shared = problem_.may_use_team && serial < 20 * Planner::cores_wake_up * cores;
    const auto members = static_cast<Index>(is_shared ? std::min(cores, serial / least_piece) : 0);
    double seconds = serial;
    std::optional<runtime::TileShape> block;
    for (Index down = 1; down <= members; down += 1 + down / 4) {
      const Index rows = even_piece(size_.i, divide_up(size_.i, down), 16);
      const Index columns = even_piece(size_.j, divide_up(size_.j, members / down), 4);
      // Each member packs its own parts of A and B, which costs about as much as 16 more of each.
      const double needed = hand_over + serial * real_of(rows + 16) / real_of(size_.i + 16) *
                                            real_of(columns + 16) / real_of(size_.j + 16);
      if (needed >= seconds) continue;
      seconds = needed;
      block = {rows, columns};
    }
    GemmPlan result = plan(Route::direct, size_, seconds, {.direct = true});
    result.schedule.team_block = block;
    return result;
  }

  /// About a task for each core, which OpenBLAS blocks for the cache by itself.
  [[nodiscard]] Candidate on_cores() const override {
    const double cores = real_of(planner_.cores());
    const double serial = planner_.body(kernel_, Processor::cpu, cost(size_));
    // More tasks would each pack A and B again, and the scheduler deals them all out at once.
    const double wanted = std::min(cores, std::ceil(2 * serial / Planner::wake_up));
    const Box tile = grid_of(static_cast<Index>(wanted));
    const Box count = counts(tile);
    const double waves = std::ceil(real_of(volume(count)) / cores);
    const double seconds = waves * planner_.task(kernel_, Processor::cpu, cost(tile)) +
                           real_of(volume(count)) * runtime::task_overhead.cpu +
                           loads(size_, {1, 1, 1}, Processor::cpu) +
                           planner_.give_back(problem_.c, Processor::cpu, bytes(size_.i, size_.j));
    GemmPlan result =
        plan(Route::cpu, tile, Planner::cores_wake_up + seconds, {.placement = Placement::cpu});
    result.schedule.workers = has_tile() ? 2 * planner_.cores() - 1 : volume(count);
    result.schedule.deals_to_cores =
        !has_tile() && planner_.cores() > 1 && volume(count) == planner_.cores();
    return result;
  }

  [[nodiscard]] Candidate on_gpu() const override {
    if (has_tile()) return streamed(given_tile());
    GemmPlan best = streamed(cube_of(128));
    double least = best.estimate.seconds;
    for (Index side = 256; side / 2 < std::max({size_.i, size_.j, size_.k}); side *= 2) {
      const Box tile = cube_of(side);
      // Room for the tasks in flight and the tiles on their way.
      if (footprint(tile, {1, 1, 1}) * (volume(counts(tile)) > 1 ? 6 : 1) > planner_.gpu_capacity())
        break;
      const GemmPlan next = streamed(tile);
      // Small tiles lose more to gaps and to strided copies than the estimate sees.
      least = std::min(least, next.estimate.seconds);
      if (next.estimate.seconds < 1.03 * least) best = next;
    }
    return best;
  }

  /// Staging takes cores, and takes them again each time a tile crosses. Pinning is paid once.
  [[nodiscard]] Candidate pinned_first() const override {
    GemmProblem pinned = problem_;
    for (MemoryKind* kind : {&pinned.a, &pinned.b, &pinned.c})
      *kind = std::max(*kind, MemoryKind::pinned);
    GemmPlan result =
        *GemmRoutes(planner_, pinned, kernel_, emulated_, cost_, element_bytes_).on_gpu();
    static_cast<Plan&>(result) =
        plan(Route::pinning, {}, result.estimate.seconds + planner_.pinning(problem_.bytes_to_pin),
             result.policy);
    return result;
  }

  /// Tiles flow to the GPU while earlier ones are multiplied.
  [[nodiscard]] GemmPlan streamed(Box tile) const {
    const Box count = counts(tile);
    const bool fits = footprint(tile, count) <= planner_.gpu_capacity();
    const Box block = fits ? count : resident_block(tile);
    const GemmStream stream = stream_of(tile, block);
    // The second phase holds its layers of A and B all at once.
    const GemmStream::Choice choice = stream.fastest(fits ? count.k : std::min<Index>(count.k, 2));
    const double blocks = real_of(count.i * count.j) / real_of(block.i * block.j);
    const double seconds = Planner::wake_up + blocks * choice.seconds;
    // Enough tasks ahead to outlast the submitter's waking.
    constexpr double seconds_ahead = 2e-3;
    const double window = std::max(8.0 * real_of(planner_.gpus()), seconds_ahead / stream.product);

    GemmPlan result =
        plan(Route::gpu, tile, seconds,
             {.longest_task = seconds / 2, .prefetch = true, .window = static_cast<Index>(window)});
    result.schedule = {.order = {.last_steps = choice.last_steps},
                       .lookahead = lookahead(tile, block, choice.sums_apart),
                       .sums_apart = choice.sums_apart,
                       .placement = Placement::gpu,
                       .workers = planner_.gpus(),
                       .owners = planner_.gpus()};
    if (!fits) result.schedule.order = {block.i, block.j, choice.last_steps};
    // A thin first layer starts sooner, as long as its tiles are deep enough for cuBLAS.
    constexpr Index least_depth = 512;
    if (fits && choice.sums_apart && !has_tile() && choice.last_steps < count.k &&
        tile.k / 4 >= least_depth) {
      result.leading_depth = round_up(tile.k / 4, 128);
    }
    return result;
  }

  [[nodiscard]] GemmStream stream_of(Box tile, Box block) const {
    constexpr Processor gpu = Processor::cuda;
    const double c_bytes = bytes(tile.i, tile.j);
    // Smaller tiles of ours are cleared when they are made, which costs more than they gain.
    constexpr double least_sum_bytes = 4 << 20;
    const bool may_sum_apart = steers_traffic() && !problem_.reproducible && problem_.reads_c &&
                               problem_.c != MemoryKind::device && c_bytes >= least_sum_bytes;
    const Index gpus = std::min(planner_.gpus(), volume(counts(tile)));
    return {.count = block,
            .product = product_on_gpu(tile) / real_of(gpus),
            .load_a = planner_.fetch(problem_.a, gpu, bytes(tile.i, tile.k)),
            .load_b = planner_.fetch(problem_.b, gpu, bytes(tile.k, tile.j)),
            .load_c = problem_.reads_c ? planner_.fetch(problem_.c, gpu, c_bytes) : 0,
            .store_c = planner_.give_back(problem_.c, gpu, c_bytes),
            .add = may_sum_apart ? planner_.task(add_kernel_, gpu, {0, 3 * c_bytes}) : 0};
  }

  /// No GPU gets faster beyond some size, where a curve without samples would turn hopeful.
  [[nodiscard]] double product_on_gpu(Box tile) const {
    const Cost wanted = cost(tile);
    const Cost large = cost(cube_of(4096));
    const double seconds = planner_.task(kernel_, Processor::cuda, wanted);
    const double least =
        wanted.flops <= large.flops
            ? 0
            : planner_.body(kernel_, Processor::cuda, large) * wanted.flops / large.flops;
    return std::min(std::max(seconds, least), by_emulation(tile));
  }

  [[nodiscard]] double by_emulation(Box tile) const {
    if (!codelets::may_gain_from_emulation(tile.i, tile.j, tile.k)) return HUGE_VAL;
    return planner_.task(emulated_, Processor::cuda, cost(tile));
  }

  /// All the way where there is room, and otherwise about a layer.
  [[nodiscard]] Index lookahead(Box tile, Box block, bool sums_apart) const {
    if (!steers_traffic()) return 0;
    const double all = footprint(tile, counts(tile)) + (sums_apart ? bytes(size_.i, size_.j) : 0);
    if (all <= planner_.gpu_capacity()) return volume(counts(tile));
    return std::min(block.i * block.j / 2, block.i + block.j);
  }

  [[nodiscard]] bool steers_traffic() const { return problem_.all_views && planner_.gpus() == 1; }

  /// Many independent tiles, all ready at once, which the scheduler deals out by their costs.
  [[nodiscard]] Candidate shared(const GemmPlan& cores, const GemmPlan& gpu) const override {
    const double together = 1 / (1 / cores.estimate.seconds + 1 / gpu.estimate.seconds);
    constexpr double tiles_per_core = 10;
    const double tiles =
        tiles_per_core * real_of(planner_.cores()) * cores.estimate.seconds / together;
    const Box tile = grid_of(static_cast<Index>(tiles));
    const double last = planner_.task(kernel_, Processor::cpu, cost(tile));
    const double overhead = real_of(volume(counts(tile))) * planner_.overhead(Processor::cuda);
    GemmPlan result =
        plan(Route::shared, tile, together + last + overhead, {.longest_task = together});
    result.schedule.workers = has_tile() ? static_cast<Index>(tiles) : volume(counts(tile));
    return result;
  }

  /// The largest block of C that fits beside four layers of A and B: two in use, and room for the
  /// tiles on their way.
  [[nodiscard]] Box resident_block(Box tile) const {
    const Box count = counts(tile);
    const auto block = [&](Index side, Index depth) {
      return Box{even_piece(count.i, side, 1), even_piece(count.j, side, 1), depth};
    };
    Index side = 1;
    while (side < std::max(count.i, count.j) &&
           footprint(tile, block(side + 1, 4)) <= planner_.gpu_capacity()) {
      ++side;
    }
    return block(side, count.k);
  }

  /// About `tasks` products that can run at once, with the least data to pack and to add up.
  [[nodiscard]] Box grid_of(Index tasks) const {
    if (has_tile()) return given_tile();
    // A partial sum is allocated, written, read and added, and the additions follow each other.
    constexpr double passes_over_sum = 8;
    const auto divides = [&](Index part, Index whole) {  // That keeps the waves full.
      return whole % part == 0 || tasks > 4 * planner_.cores();
    };
    Box best = size_;
    double least = std::numeric_limits<double>::infinity();
    for (Index chains = 1; chains <= tasks; chains += 1 + chains / 64) {
      if (!divides(chains, tasks)) continue;
      const Index tiles = tasks / chains;
      for (Index down = 1; down <= tiles; down += 1 + down / 64) {
        if (!divides(down, tiles)) continue;
        const Box tile{even_piece(size_.i, divide_up(size_.i, down), 16),
                       even_piece(size_.j, divide_up(size_.j, divide_up(tiles, down)), 16),
                       even_piece(size_.k, divide_up(size_.k, chains), 16)};
        const double traffic = bytes(tile.i + tile.j, tile.k) +
                               passes_over_sum * real_of(chains - 1) * bytes(tile.i, tile.j);
        if (traffic < least) std::tie(best, least) = std::pair(tile, traffic);
      }
    }
    return best;
  }

  [[nodiscard]] bool has_tile() const { return problem_.tile.i > 0; }
  [[nodiscard]] Box given_tile() const {
    return {std::min(problem_.tile.i, size_.i), std::min(problem_.tile.j, size_.j),
            std::min(problem_.tile.k, size_.k)};
  }

  /// Tiles of `side`, but longer where the other two dimensions are too short to fill one.
  [[nodiscard]] Box cube_of(Index side) const {
    const auto along = [&](Index extent, Index one, Index other) {
      const double across = real_of(std::min(std::max(one, other), side));
      const double wanted = std::min(real_of(side) * real_of(side) / across, real_of(extent));
      return even_piece(extent, static_cast<Index>(wanted), 128);
    };
    return {along(size_.i, size_.j, size_.k), along(size_.j, size_.i, size_.k),
            along(size_.k, size_.i, size_.j)};
  }

  /// The time to bring the tiles of a box to the processor.
  [[nodiscard]] double loads(Box tile, Box box, Processor processor) const {
    const auto load = [&](MemoryKind kind, Index rows, Index columns, Index count) {
      return real_of(count) * planner_.fetch(kind, processor, bytes(rows, columns));
    };
    return load(problem_.a, tile.i, tile.k, box.i * box.k) +
           load(problem_.b, tile.k, tile.j, box.k * box.j) +
           (problem_.reads_c ? load(problem_.c, tile.i, tile.j, box.i * box.j) : 0);
  }

  /// The GPU memory that the tiles of a box take, beyond what lies there already.
  [[nodiscard]] double footprint(Box tile, Box box) const {
    const auto copies = [&](MemoryKind kind, Index rows, Index columns) {
      return kind == MemoryKind::device ? 0 : bytes(rows, columns);
    };
    const Box all{tile.i * box.i, tile.j * box.j, tile.k * box.k};
    return copies(problem_.a, all.i, all.k) + copies(problem_.b, all.k, all.j) +
           copies(problem_.c, all.i, all.j);
  }

  [[nodiscard]] GemmPlan plan(Route route, Box tile, double seconds, runtime::Policy policy) const {
    const MemoryKind slowest = std::min({problem_.a, problem_.b, problem_.c});
    return {CallKind{kernel_.name, kernel_.precision, slowest, cost(size_).work()}.plan(
                route, seconds, policy),
            tile};
  }

  [[nodiscard]] Residence residence() const {
    return Residence{}.with(problem_.a).with(problem_.b).with(problem_.c);
  }
  [[nodiscard]] Box counts(Box tile) const {
    return {divide_up(size_.i, tile.i), divide_up(size_.j, tile.j), divide_up(size_.k, tile.k)};
  }
  static Index volume(Box box) { return box.i * box.j * box.k; }
  [[nodiscard]] Cost cost(Box tile) const { return cost_(tile.i, tile.j, tile.k); }
  [[nodiscard]] double bytes(Index rows, Index columns) const {
    return real_of(rows) * real_of(columns) * element_bytes_;
  }

  const GemmProblem& problem_;
  Box size_;
  const Kernel& kernel_;
  const Kernel& emulated_;
  Kernel add_kernel_{codelets::Add<float>::kernel.name, kernel_.precision};
  Cost (*cost_)(Index, Index, Index);
  double element_bytes_;
};

}  // namespace

template <Scalar T>
GemmPlan plan_gemm(const Planner& planner, const GemmProblem& problem) {
  using Gemm = codelets::Gemm<T>;
  return GemmRoutes(planner, problem, Gemm::kernel, codelets::EmulatedGemm<T>::kernel, Gemm::cost,
                    sizeof(T))
      .best();
}

Box part_size(Box size, Box tile) {
  const auto box = [&](Index side) {
    return Box{std::min(divide_up(size.i, tile.i), side), std::min(divide_up(size.j, tile.j), side),
               std::min(divide_up(size.k, tile.k), side)};
  };
  Box count = box(runtime::most_handles);
  for (Index side = runtime::most_handles;
       count.i * count.j + (count.i + count.j) * count.k > runtime::most_handles;) {
    count = box(side -= 1 + side / 16);
  }
  return {count.i * tile.i, count.j * tile.j, count.k * tile.k};
}

STARLING_INSTANTIATE_FUNCTION(plan_gemm)

}  // namespace starling::planning
