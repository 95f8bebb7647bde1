// A calibration outlives a change of the BLAS, in the store and on import.
#include "perfmodels/carry_over.hpp"

#include <starling/tuning.hpp>

#include "runtime/model_keeper.hpp"
#include "tests/api/new_process.hpp"
#include "tests/io/files.hpp"

namespace starling::perfmodels {
namespace {

using runtime::Learning;
using runtime::ModelKeeper;

std::vector<std::string> curve_names(const Calibration& calibration) {
  std::vector<std::string> names;
  for (const auto& curve : calibration.curves) names.push_back(curve.first);
  return names;
}

Calibration measured(const Identity& identity, double ratio, bool complete = true) {
  Calibration result{identity, {2e9, 1e9, 1e10, 1e-6}, complete};
  for (const char* name :
       {"bus/pinning", "call/d_lu/cpu/pageable@2+0", "cpu/d_gemm", "cuda/d_gemm"}) {
    result.curves[name].bins[20] = {{ratio, 1e-3, 1e6, 1e3}};
  }
  return result;
}

class NewBlas : public testing::Test {
 protected:
  void keep(const Calibration& calibration) {
    Store(scratch / "home", calibration.identity).update([&](const auto&) { return calibration; });
  }

  /// The store's folder comes from the environment, and the runtime reads that once.
  template <class Body>
  void at_home(Body body) {
    tests::in_new_process([&] {
      setenv("STARLING_HOME", (scratch / "home").c_str(), 1);
      body();
      std::filesystem::remove_all(scratch / "");
    });
  }

  tests::Scratch scratch;
  const Hardware hardware{.peak = {.cpu = {1e11, 5e10, 1e10, 1e-6}},
                          .identity = {"A CPU", "0.3.21, SkylakeX kernels", "A GPU", "13.0"}};
};

TEST_F(NewBlas, TheStoreKeepsTheCurvesOfTheGpuAndTheBusThroughLaterSaves) {
  at_home([&] {
    const Calibration old = measured({"A CPU", "0.3.21, Prescott kernels", "A GPU", "13.0"}, 2);
    keep(old);
    keep(measured({"A CPU", "0.3.20, later but incomplete", "A GPU", "13.0"}, 3, false));
    keep(measured({"A CPU", "0.3.21, Prescott kernels", "A GPU", "12.0"}, 4));
    scratch.write("home/a-cpu-a-gpu-torn.json", "{");
    for (int process = 0; process < 2; ++process) {
      ModelKeeper keeper(hardware, Learning::usual);
      keeper.models().learn(Link::pinned_to_gpu, 1e6, 1e6);
      const Calibration known = keeper.models().snapshot();
      EXPECT_THAT(curve_names(known),
                  testing::ElementsAre("bus/pinned_to_gpu", "bus/pinning", "cuda/d_gemm"));
      EXPECT_EQ(known.curves.at("cuda/d_gemm"), old.curves.at("cuda/d_gemm"));
      EXPECT_EQ(known.curves.at("bus/pinning"), old.curves.at("bus/pinning"));
      EXPECT_EQ(known.cpu_peak.double_flops, 5e10);
      EXPECT_FALSE(known.complete);
      keeper.save_news();
      EXPECT_EQ(read_calibration(keeper.store().file()).identity, hardware.identity);
    }
    EXPECT_EQ(Store(scratch / "home", old.identity).load().value().curves, old.curves);
  });
}

TEST_F(NewBlas, NothingCarriesOverFromOtherHardware) {
  for (const auto field : {&Identity::cpu, &Identity::gpu, &Identity::cuda_libraries}) {
    Identity other = hardware.identity;
    other.blas = "older";
    other.*field += '!';  // No part of the readable name.
    keep(measured(other, 2));
  }
  EXPECT_FALSE(Store(scratch / "home", hardware.identity).load());
}

TEST_F(NewBlas, AnImportTakesWhatCarriesOverAndKeepsTheRest) {
  at_home([&] {
    const auto after_import = [&](const Calibration& calibration) {
      write_calibration(scratch / "file", calibration);
      import_models(scratch / "file");
      return read_calibration(models_info().store);
    };
    export_models(scratch / "file");
    const Calibration own = measured(read_calibration(scratch / "file").identity, 2);
    EXPECT_EQ(after_import(own).curves, own.curves);

    Calibration old = measured(own.identity, 3);
    old.identity.blas = "0.3.21, Prescott kernels";
    old.cpu_peak.double_flops /= 5;
    const Calibration now = after_import(old);
    EXPECT_EQ(now.identity, own.identity);
    EXPECT_EQ(now.cpu_peak.double_flops, own.cpu_peak.double_flops);
    for (const auto& [name, curve] : now.curves) {
      EXPECT_EQ(curve, (name[1] == 'u' ? old : own).curves.at(name)) << name;  // "bus", "cuda"
    }
    EXPECT_EQ(curve_names(now), curve_names(own));

    old.identity.cpu += " II";
    EXPECT_THROW(after_import(old), ArgumentError);
  });
}

// The text is given the name of this CPU, and then of its kernels too.
TEST_F(NewBlas, AFileFromTheFirstReleaseImportsOnItsHardware) {
  const auto released = tests::public_matrices() / "../released/calibration-1fea78e.json";
  if (!exists(released)) GTEST_SKIP() << released << " is absent";
  at_home([&] {
    setenv("STARPU_NCUDA", "0", 1);
    const Calibration old = read_calibration(released);
    export_models(scratch / "file");
    const Identity own = read_calibration(scratch / "file").identity;
    std::string text = tests::contents(released);
    const auto replace = [&](const std::string& from, const std::string& to) {
      text.replace(text.find(from), from.size(), to);
    };
    replace(old.identity.cpu, own.cpu);
    EXPECT_NO_THROW(import_models(scratch.write("moved", text)));
    replace(old.identity.blas, own.blas);
    import_models(scratch.write("moved", text));
    EXPECT_EQ(read_calibration(models_info().store).curves, old.curves);
  });
}

}  // namespace
}  // namespace starling::perfmodels
