// Runs single codelets as tasks, on a CPU worker and on a CUDA worker.
#pragma once

#include "api/call.hpp"
#include "codelets/sparse/sparse_block.hpp"
#include "tests/sparse.hpp"

namespace starling::tests {

using runtime::Graph;
using runtime::make_tile;

class OnWorker : public testing::TestWithParam<Placement> {
 protected:
  void SetUp() override {
    if (const std::string why = obstacle(GetParam()); !why.empty()) GTEST_SKIP() << why;
  }

  /// Tiles made within `submit` are back in their arrays when this returns.
  template <class Submit>
  static void run(Submit submit) {
    Graph graph(api::current_engine(), {.placement = GetParam()});
    submit(graph);
    const Report report = api::Call::submitted(graph);
    EXPECT_GT((GetParam() == Placement::gpu ? report.cuda() : report.cpu()).tasks, 0);
    EXPECT_EQ((GetParam() == Placement::gpu ? report.cpu() : report.cuda()).tasks, 0);
  }

  Random random_{7};
};

template <class T>
runtime::Tile<T> tile_of(Dense<T>& a) {
  return make_tile(a.view());
}

template <class T>
runtime::Tile<T> tile_of(std::vector<T>& column) {
  return make_tile(view(column, std::ssize(column), 1));
}

template <class T>
codelets::SparseBlock<T> block_of(Sparse<T>& a) {
  return {tile_of(a.starts), tile_of(a.columns), tile_of(a.values), a.starts[0]};
}

inline const auto workers = testing::Values(Placement::cpu, Placement::gpu);
inline const auto worker_name = [](const auto& each) {
  return each.param == Placement::gpu ? "Cuda" : "Cpu";
};

}  // namespace starling::tests
