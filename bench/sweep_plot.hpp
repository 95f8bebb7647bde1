// The results of `bench --sweep`: Starling's factor over its best peer, against the size.
#pragma once

#include <map>

#include "bench/race.hpp"

namespace starling::bench {

class SweepPlot {
 public:
  explicit SweepPlot(std::string machine) : machine_(std::move(machine)) {}

  void add(std::string_view operation, Where where, Index n, double factor);
  /// As SVG, with a panel for each operation and a line for each kind of memory.
  void save(const std::string& path) const;

 private:
  struct Panel {
    std::string_view operation;
    std::map<Where, std::map<Index, double>> lines;
  };

  static std::string draw(const Panel& panel);

  std::string machine_;
  std::vector<Panel> panels_;
};

}  // namespace starling::bench
