#include <starpu.h>

#include <thread>

#include "codelets/elementwise/copy.hpp"
#include "codelets/elementwise/scale_add.hpp"
#include "tests/codelets/on_worker.hpp"

namespace starling::tests {
namespace {

struct Failing {
  static constexpr runtime::Kernel kernel{"failing"};
  static runtime::Cost cost(View<double> /*a*/) { return {}; }
  static void cpu(runtime::Cpu& /*cpu*/, View<double> /*a*/) { throw Error("on purpose"); }
  static void cuda(runtime::Cuda& /*cuda*/, View<double> /*a*/) { throw Error("on purpose"); }
};

struct CountCopies {
  static constexpr runtime::Kernel kernel{"count_copies"};
  static runtime::Cost cost(View<const double> /*a*/, const double* /*home*/,
                            std::atomic<int>* /*count*/) {
    return {};
  }
  static void cpu(runtime::Cpu& /*cpu*/, View<const double> a, const double* home,
                  std::atomic<int>* count) {
    if (a.data != home && a.ld == a.rows && a(2, 2) == 5) ++*count;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  static void cuda(runtime::Cuda& /*cuda*/, View<const double> /*a*/, const double* /*home*/,
                   std::atomic<int>* /*count*/) {}
};

using Tasks = OnWorker;
INSTANTIATE_TEST_SUITE_P(, Tasks, workers, worker_name);

TEST_P(Tasks, FailureReachesTheCallerAndSpoilsWhatDependsOnIt) {
  const auto a = runtime::make_scratch<double>();
  const auto b = runtime::make_scratch<double>();
  const auto call = [&](auto submit) {
    Graph graph(api::current_engine(), {.placement = GetParam()});
    submit(graph);
    return api::Call::submitted(graph);
  };
  const Report failed = call([&](Graph& graph) { graph.submit<Failing>({}, update(a)); });
  const Report dependent = call([&](Graph& graph) { codelets::copy(graph, {}, a, b); });
  EXPECT_THAT([&] { dependent.wait(); }, testing::ThrowsMessage<Error>("on purpose"));
  EXPECT_THROW(wait(), Error);  // The first, which nobody has heard of yet.
  EXPECT_NO_THROW(wait());
  EXPECT_THROW(failed.wait(), Error);

  EXPECT_NO_THROW(call([&](Graph& graph) {
                    codelets::scale(graph, {}, a, 0.0);
                    codelets::copy(graph, {}, a, b);
                  }).wait());
}

TEST_P(Tasks, FusedStepsRunInOrderAsOneTask) {
  Dense<double> a(3, 2, 1.0, 1);
  Dense<double> b(3, 2);
  Graph graph(api::current_engine(), {.placement = GetParam()});
  {
    const auto first = tile_of(a);
    const auto second = tile_of(b);
    graph.fuse({}, {5}, [&] {
      codelets::copy(graph, {}, first, second);
      codelets::scale(graph, {}, first, 2.0);
    });
  }
  const Report report = api::Call::submitted(graph);
  EXPECT_EQ(report.cpu().tasks + report.cuda().tasks, 1);
  EXPECT_TRUE(is_near(a, Dense<double>(3, 2, 32.0), 0));
  EXPECT_TRUE(is_near(b, Dense<double>(3, 2, 16.0), 0));
}

TEST_P(Tasks, WritingPartOfATileKeepsTheRest) {
  // The last two are staged in many pieces: by columns, and within a column.
  for (const std::pair<Index, Index> size : {std::pair(4, 4), {1001, 900}, {700'001, 2}}) {
    Dense<double> a(size.first, size.second, 0.0, 3);
    a.for_each([next = 0.0](double& entry) mutable { entry = ++next; });
    Dense<double> expected = a;
    expected(1, 1) = expected(2, 1) = 0;
    run([&](Graph& graph) { codelets::scale(graph, {}, tile_of(a).block(1, 1, 2, 1), 0.0); });
    EXPECT_TRUE(is_near(a, expected, 0));
  }
}

TEST(Tiles, AreReallyCopiedToASecondMemoryNode) {
  if (system_info().memory_nodes < 2 || system_info().cuda_workers > 0)
    GTEST_SKIP() << "one host node";
  Dense<double> a(3, 3, 5.0, 2);
  std::atomic<int> copies = 0;
  const auto tile = tile_of(a);
  Graph graph(api::current_engine(), {});
  for (int i = 0; i < 50; ++i)
    graph.submit<CountCopies>({}, read(tile), std::as_const(a.values).data(), &copies);
  graph.wait();
  EXPECT_GT(copies, 0);
}

TEST(Tiles, PackWithoutTheirPadding) {
  Random random(1);
  Dense<float> source(5, 4, random);
  Dense<float> target(5, 4, 0, 7);
  {
    const auto engine = api::current_engine();
    const Graph graph(engine, {});
    const auto from = tile_of(source);
    const auto to = tile_of(target);
    void* packed = nullptr;
    starpu_ssize_t size = 0;
    starpu_data_pack_node(from.data->handle(*engine, graph.ledger()), STARPU_MAIN_RAM, &packed,
                          &size);
    EXPECT_EQ(size, 20 * sizeof(float));
    starpu_data_unpack_node(to.data->handle(*engine, graph.ledger()), STARPU_MAIN_RAM, packed,
                            size);
  }
  EXPECT_TRUE(is_near(target, source, 0));
}

}  // namespace
}  // namespace starling::tests
