#include "codelets/sparse/spmm_variant.hpp"

#include <array>
#include <map>
#include <mutex>

namespace starling::codelets {
namespace {

constexpr Index sector_bytes = 32;

Index mean_row(const SpmmShape& shape) { return divide_up(shape.entries, shape.rows); }

bool has_like_rows(const SpmmShape& shape) {
  return shape.longest_row > 0 && shape.longest_row <= 8 * mean_row(shape) + 32;
}

const char* form_name(const SpmmShape& shape) {
  const bool is_narrow = shape.width * shape.element_bytes <= sector_bytes;
  if (shape.variant.row_major) return is_narrow ? "_narrow_rows" : "_rows";
  if (shape.width == 1) return "_vector";
  return is_narrow ? "_few_columns" : "_columns";
}

const char* lengths_name(const SpmmShape& shape) {
  if (!has_like_rows(shape)) return "_uneven";
  if (mean_row(shape) <= 8) return "_short";
  return mean_row(shape) <= 64 ? "_medium" : "_long";
}

struct SpmmModel {
  std::string name;
  Kernel kernel;
  std::atomic<bool> has_run = false;
};

}  // namespace

bool method_suits(const SpmmShape& shape) {
  const SpmmMethod method = shape.variant.method;
  constexpr Index longest_for_a_warp = 4096;
  if (method == SpmmMethod::in_place) {
    return !shape.variant.row_major && has_like_rows(shape) &&
           shape.longest_row <= longest_for_a_warp;
  }
  if (method != SpmmMethod::cusparse) return true;
  return (shape.variant.row_major || shape.width == 1) && shape.entries <= shape.rows * shape.depth;
}

const Kernel& spmm_model(const SpmmShape& shape) {
  constexpr std::array methods{"spmm", "spmm_balanced", "spmm_in_place", "spmm_cusparse"};
  constexpr std::array localities{"", "_local", "_scattered"};
  constexpr perfmodels::PerProcessor<perfmodels::Prior> prior{.cpu = {0.04}, .cuda = {1, 2e-6}};
  using Words = std::array<std::string_view, 4>;
  static std::mutex mutex;
  // Never freed, since a task may end while the process exits.
  static auto& models = *new std::map<std::pair<Words, char>, SpmmModel>;

  const Words words{methods.at(static_cast<std::size_t>(shape.variant.method)), form_name(shape),
                    lengths_name(shape),
                    localities.at(static_cast<std::size_t>(shape.variant.locality))};
  const std::lock_guard lock(mutex);
  SpmmModel& model = models[{words, shape.precision}];
  if (model.name.empty()) {
    for (const std::string_view word : words) model.name += word;
    model.kernel = {model.name, shape.precision, prior, &model.has_run};
  }
  return model.kernel;
}

Cost spmm_cost(const SpmmShape& shape) {
  const SpmmMethod method = shape.variant.method;
  const double entries = real_of(shape.entries);
  const double rows = real_of(shape.rows);
  const double reached = real_of(shape.variant.reached_of(shape.depth).size);
  const double row_bytes = real_of(shape.width * shape.element_bytes);
  Cost cost{.flops = shape.flops_per_product * entries * real_of(shape.width),
            .bytes = entries * real_of(shape.element_bytes + Index{sizeof(std::int32_t)}) +
                     rows * sizeof(std::int32_t) +
                     (std::min(reached, entries) + 2 * rows) * row_bytes};
  if (method == SpmmMethod::unchosen) return cost;

  const bool has_columns = !shape.variant.row_major && shape.width > 1;
  const bool transposes = method == SpmmMethod::balanced && has_columns;
  if (transposes) cost.bytes += 2 * (reached + rows) * row_bytes;
  if (shape.variant.locality == Locality::scattered) {
    // At best from the second cache, which is about twice as fast as memory.
    const double fetched = shape.variant.row_major || transposes
                               ? std::max(row_bytes, real_of(sector_bytes))
                               : real_of(shape.width * sector_bytes);
    cost.bytes += entries * fetched / 2;
  }
  // A step is a launch after the first, or as much work for the host.
  if (method == SpmmMethod::balanced) cost.steps = transposes ? 3 : 1;
  if (method == SpmmMethod::cusparse) cost.steps = 4;
  return cost;
}

}  // namespace starling::codelets
