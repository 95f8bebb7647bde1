#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>
#include <nlohmann/json.hpp>
#include <vector>

#include <starling/gemm.hpp>
#include <starling/io.hpp>
#include <starling/trace.hpp>

#include "tests/io/files.hpp"

namespace starling::tests {
namespace {

using nlohmann::json;
using testing::EndsWith;
using testing::HasSubstr;

constexpr Index n = 64;

Index occurrences(const std::string& text, const std::string& word) {
  Index count = 0;
  for (auto at = text.find(word); at != std::string::npos; at = text.find(word, at + 1)) ++count;
  return count;
}

class Tracing : public testing::Test {
 protected:
  static Report multiply() {
    const std::vector<double> a(n * n, 1);
    std::vector<double> c(n * n);
    return gemm(1.0, view(a, n, n), view(a, n, n), 0.0, view(c, n, n), {.tile = 16});
  }

  std::string saved(const char* name) {
    trace.save(scratch / name);
    return contents(scratch / name);
  }

  json events() { return json::parse(saved("trace.json")).at("traceEvents"); }

  Scratch scratch;
  Trace trace;
};

TEST_F(Tracing, JsonHasEveryTaskOnANamedThread) {
  const Report report = multiply();
  std::map<int, double> free_from;
  Index tasks = 0;
  double flops = 0;
  for (const json& event : events()) {
    if (event.at("name") == "thread_name") free_from[event.at("tid").get<int>()] = 0;
    if (event.at("ph") != "X") continue;
    double& previous_end = free_from.at(event.at("tid").get<int>());
    EXPECT_GE(event.at("ts").get<double>() + 1e-4, previous_end);
    previous_end = event.at("ts").get<double>() + event.at("dur").get<double>();
    if (event.at("cat") != "task") continue;
    ++tasks;
    flops += event.at("args").at("flops").get<double>();
  }
  EXPECT_EQ(tasks, report.cpu().tasks + report.cuda().tasks);
  EXPECT_DOUBLE_EQ(flops, report.cpu().flops + report.cuda().flops);
}

TEST_F(Tracing, SvgHasARowForEachTrack) {
  multiply();
  const std::string svg = saved("trace.svg");
  Index rows = 0;
  for (const json& event : events()) {
    if (event.at("name") != "thread_name") continue;
    const auto name = event.at("args").at("name").get<std::string>();
    const bool drawn = svg.find('>' + name + "</text>") != std::string::npos;
    // The chart leaves out an idle caller, and has no further lanes such as "to GPU 0 (2)".
    EXPECT_TRUE(drawn || name == "caller" || name.ends_with(')')) << name;
    if (drawn) ++rows;
  }
  EXPECT_GT(rows, 0);
  EXPECT_EQ(occurrences(svg, "class=\"row\""), rows);
  EXPECT_EQ(occurrences(svg, "%</text>"), rows);
  EXPECT_THAT(svg, HasSubstr(">gemm</text>"));
}

TEST_F(Tracing, SavesAnEmptyRecording) {
  for (const json& event : events()) EXPECT_EQ(event.at("ph"), "M");
  const std::string svg = saved("trace.svg");
  EXPECT_THAT(svg, HasSubstr("Nothing ran"));
  EXPECT_THAT(svg, EndsWith("</svg>\n"));
}

TEST_F(Tracing, RefusesABadNameAndLeavesNoFile) {
  EXPECT_THROW(trace.save(scratch / "trace.png"), ArgumentError);
  EXPECT_THROW(trace.save(scratch / "absent/trace.svg"), FileError);
  EXPECT_EQ(scratch.file_count(), 0);
}

}  // namespace
}  // namespace starling::tests
