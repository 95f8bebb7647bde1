#include "codelets/sparse/spmm_locality.hpp"

#include <map>
#include <mutex>

#include "runtime/tasks/graph.hpp"

namespace starling::codelets {

void SampleLocality::cpu(Cpu& /*cpu*/, View<const std::int32_t> starts,
                         View<const std::int32_t> columns, int base, View<Locality> result) {
  const LocalitySample sample{starts, columns.data, base};
  int votes = 0;
  for (int number = 0; number < LocalitySample::size; ++number) votes += sample.vote(number);
  *result.data = votes > 0 ? Locality::local : Locality::scattered;
}

Locality locality_of(runtime::Graph& graph, const Hints& hints, const Tile<std::int32_t>& starts,
                     const Tile<std::int32_t>& columns, int base) {
  if (starts.rows < 3 || columns.rows == 0) return Locality::unknown;
  static std::mutex mutex;
  // Never freed, since another thread may be here while the process exits.
  static auto& known = *new std::map<std::weak_ptr<runtime::TileData>, Locality, std::owner_less<>>;
  {
    const std::lock_guard lock(mutex);
    if (const auto found = known.find(starts.data); found != known.end()) return found->second;
  }
  const Tile<Locality> result = graph.scratch<Locality>();
  graph.submit<SampleLocality>(hints, read(starts), read(columns), base, write(result));
  const Locality locality = graph.value_of(result);

  const std::lock_guard lock(mutex);
  std::erase_if(known, [](const auto& entry) { return entry.first.expired(); });
  return known[starts.data] = locality;
}

}  // namespace starling::codelets
