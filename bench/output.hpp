// Races as tables and as JSON.
#pragma once

#include <nlohmann/json.hpp>

#include "bench/race.hpp"

namespace starling::bench {

/// The row of the race's last timing, after the heading if that is its first.
void print_newest(const Race& race);
nlohmann::json to_json(const Race& race);
std::string machine_name(const SystemInfo& machine);
void print_json(const nlohmann::json& results, int ranks);

}  // namespace starling::bench
