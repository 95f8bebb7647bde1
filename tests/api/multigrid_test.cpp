#include <thread>

#include "tests/api/krylov.hpp"
#include "tests/meshes.hpp"
#include "tests/scaled_systems.hpp"

namespace starling::tests {
namespace {

using Multigrid = KrylovTest;
INSTANTIATE_TEST_SUITE_P(, Multigrid, scenarios, scenario_name);

constexpr KrylovOptions by_amg{.preconditioner = Preconditioner::amg};
/// For counts of the iterations to the default tolerance.
constexpr KrylovOptions counting{.preconditioner = Preconditioner::amg, .confirm = false};

TEST_P(Multigrid, SolvesInEachPrecisionWithEachMethodAndInAnyBlocks) {
  for_each_transpose_free_solver([&](Solver solver) {
    for_each_scalar([&]<class T>(T) {
      for (const auto& [side, tile] : {std::pair(1, 0), {3, 2}, {40, 0}, {24, 250}}) {
        MeshProblem<T> problem(mesh_for<T>(solver, side), random_);
        Dense<T> x(problem.x.rows, 1, not_a_number<T>);
        const KrylovResult result =
            solve(solver, problem.a, problem.b, x,
                  {.preconditioner = Preconditioner::amg, .tile = tile, .confirm = false});
        EXPECT_EQ(result.status, Status::success) << side;
        EXPECT_LE(result.iterations, 14) << side;
        EXPECT_LT(problem.error_of(x), DoubleScalar<T> ? 1e-6 : 1e-3) << side;
      }
    });
  });
}

// Its second level is large enough to have several blocks, and its set-up to have several threads.
TEST_P(Multigrid, ALargeMeshTakesNoMoreIterations) {
  MeshProblem<double> problem(mesh<double>(380), random_);
  Dense<double> x(problem.x.rows, 1);
  const KrylovResult result = solve(Solver::cg, problem.a, problem.b, x,
                                    {.preconditioner = Preconditioner::amg, .tile = 50'000});
  EXPECT_LE(result.iterations, 14);
  EXPECT_LT(problem.error_of(x), 1e-5);
}

TEST_P(Multigrid, CopesWithJumpsAnisotropyAndFreeEdges) {
  constexpr int side = 48;
  const Dense<double> patches(7, 7, random_);
  const auto jumps = [&](int i, int j, int /*axis*/) {
    return std::ldexp(1.0, static_cast<int>(10 * patches((i + 1) / 8, (j + 1) / 8)));
  };
  const auto layers = [](int /*i*/, int /*j*/, int axis) { return axis == 0 ? 1 : 0x1p-13; };
  for (const bool is_held : {true, false}) {
    for (const Sparse<double>& a :
         {diffusion<double>(side, jumps, is_held), diffusion<double>(side, layers, is_held)}) {
      MeshProblem<double> problem(a, random_);
      Dense<double> x(a.rows, 1);
      const KrylovResult result =
          solve(Solver::cg, problem.a, problem.b, x,
                {.tolerance = 1e-12, .preconditioner = Preconditioner::amg});
      EXPECT_EQ(result.status, Status::success) << is_held;
      EXPECT_LE(result.iterations, 35) << is_held;
      EXPECT_LT(problem.error_of(x, !is_held), 1e-6) << is_held;
    }
  }
}

TEST_P(Multigrid, CopesWithPenaltiesAndWithEntriesAtTheEndsOfTheRange) {
  for (const auto& [weight, exponent] : {std::pair(1e4, 0), {1e30, 0}, {0, 990}, {0, -990}}) {
    PenaltyProblem problem(32, weight);
    for (double& entry : problem.a.values) entry = std::ldexp(entry, exponent);
    problem.b.for_each([by = exponent](double& entry) { entry = std::ldexp(entry, by); });
    Dense<double> x(problem.x.rows, 1);
    const KrylovResult result = solve(Solver::cg, problem.a, problem.b, x, counting);
    EXPECT_EQ(result.status, Status::success);
    EXPECT_LE(result.iterations, 15);
    EXPECT_TRUE(problem.is_solved_by(x)) << weight << ' ' << exponent;
  }
}

// Each pair of unknowns floats freely, and is all that its aggregate holds.
TEST_P(Multigrid, CopesWithManyPartsThatFloat) {
  MeshProblem<double> problem(Sparse<double>(600,
                                             [](int row, auto add) {
                                               add(row, 0.3);
                                               add(row ^ 1, -0.3);
                                             }),
                              random_);
  Dense<double> x(600, 1);
  EXPECT_EQ(solve(Solver::cg, problem.a, problem.b, x, by_amg).status, Status::success);
  EXPECT_LE(relative_residual(problem.a.view(), x, problem.b), 1e-8);
}

// One unknown is tied to all others, and those to each other at random. The last order gives a row
// that is too long for a GPU's set-up.
TEST_P(Multigrid, CopesWithAGraphThatIsNoMesh) {
  for (const int n : {300, 1900, 3000}) {
    std::vector<std::vector<int>> neighbours(n);
    for (int i = 2; i < n; ++i) {
      for (const Index j : {Index{0}, between(random_, 1, i - 1), between(random_, 1, i - 1)}) {
        neighbours[i].push_back(static_cast<int>(j));
        neighbours[j].push_back(i);
      }
    }
    MeshProblem<double> problem(
        Sparse<double>(n,
                       [&](int row, auto add) {
                         add(row, 0.01 + static_cast<double>(neighbours[row].size()));
                         for (const int j : neighbours[row]) add(j, -1);
                       }),
        random_);
    Dense<double> x(n, 1);
    EXPECT_EQ(solve(Solver::cg, problem.a, problem.b, x, by_amg).status, Status::success) << n;
    EXPECT_LT(problem.error_of(x), 1e-5) << n;
  }
}

TEST_P(Multigrid, ASetUpIsTheSameInEveryRun) {
  if (placement() == Placement::automatic) GTEST_SKIP() << "the processor may change";
  MeshProblem<double> problem(mesh<double>(70), random_);
  Dense<double> first(problem.x.rows, 1);
  Dense<double> second(problem.x.rows, 1);
  for (Dense<double>* x : {&first, &second}) {
    const KrylovOptions options{.preconditioner = Preconditioner::amg, .tile = x->rows};
    EXPECT_EQ(solve(Solver::cg, problem.a, problem.b, *x, options).status, Status::success);
  }
  EXPECT_EQ(first.values, second.values);
}

// Its levels stay on the processor that set them up, and must serve the other too.
TEST(PreparedMultigrid, ServesEveryPlacementWhicheverCameFirst) {
  Random random(9);
  MeshProblem<double> problem(mesh<double>(20), random);
  std::vector placements{Placement::automatic};
  for (const Placement each : {Placement::cpu, Placement::gpu}) {
    if (obstacle(each).empty()) placements.push_back(each);
  }
  for (const Memory memory : {Memory::pageable, Memory::device}) {
    if (memory == Memory::device && placements.back() != Placement::gpu) continue;
    const PlacedSparse placed(problem.a, memory, 0);
    for (std::size_t first = 0; first < placements.size(); ++first) {
      const PreparedMatrix a(placed.view);
      for (std::size_t turn = 0; turn < placements.size(); ++turn) {
        Dense<double> b = problem.b;
        Dense<double> x(b.rows, 1);
        const KrylovOptions options{.preconditioner = Preconditioner::amg,
                                    .placement = placements[(first + turn) % placements.size()]};
        EXPECT_EQ(cg(a, PlacedDense(b, memory).view, PlacedDense(x, memory).view, options).status,
                  Status::success);
        EXPECT_LT(problem.error_of(x), 1e-6);
      }
    }
  }
}

TEST_P(Multigrid, RigidBodyModesSaveMostIterationsAndAPreparedMatrixFollowsThem) {
  const Truss truss(160, 8);
  MeshProblem<double> problem(*truss.a, random_);
  const PlacedSparse placed(problem.a, memory(), 0);
  const PreparedMatrix a(placed.view, {.placement = placement()});
  KrylovOptions options{.tolerance = 1e-12, .preconditioner = Preconditioner::amg};
  Dense<double> x(problem.x.rows, 1);
  const Index without = solve_placed(Solver::cg, a, problem.b, x, options).iterations;
  options.near_null_space = truss.modes.view();
  const KrylovResult with = solve_placed(Solver::cg, a, problem.b, x, options);
  EXPECT_EQ(with.status, Status::success);
  EXPECT_LT(with.iterations, without / 3);
  EXPECT_LT(problem.error_of(x), 1e-6);

  // Vectors that add nothing do no harm.
  Dense<double> padded(x.rows, 5);
  std::ranges::copy(truss.modes.values, padded.values.begin());
  std::copy_n(truss.modes.values.begin(), x.rows, &padded(0, 4));
  options.near_null_space = padded.view();
  EXPECT_EQ(solve_placed(Solver::cg, a, problem.b, x, options).iterations, with.iterations);
}

TEST_P(Multigrid, APreparedMatrixTakesNewValuesInItsOwnArrays) {
  constexpr int side = 40;
  const auto problem_with = [&](double factor, double jump) {
    const auto link = [&](int i, int j, int /*axis*/) {
      return factor * ((i / 5 + j / 5) % 2 == 0 ? jump : 1);
    };
    return MeshProblem<double>(diffusion<double>(side, link), random_);
  };
  Sparse<double> held = problem_with(1, 1).a;
  PreparedMatrix a(held.view(), {.placement = placement()});
  KrylovOptions options = counting;
  options.placement = placement();
  // The prolongators serve for the second and the third. The fourth needs its own.
  for (const auto& [factor, jump] : {std::pair(1.0, 1.0), {1e3, 1}, {1, 2}, {1, 1e4}}) {
    const MeshProblem<double> next = problem_with(factor, jump);
    std::ranges::copy(next.a.values, held.values.begin());
    a.update(held.view(), {.placement = placement()});
    Dense<double> x(held.rows, 1);
    const KrylovResult fresh = cg(next.a.view(), next.b.view(), x.view(), options);
    const KrylovResult result = cg(a, next.b.view(), x.view(), options);
    EXPECT_EQ(result.status, Status::success);
    // The two solves may be on different processors, whose aggregates differ.
    const bool may_differ = jump == 2 || placement() == Placement::automatic;
    EXPECT_LE(result.iterations, fresh.iterations + (may_differ ? 3 : 0));
    EXPECT_LT(next.error_of(x), 1e-4);
  }
  expect_refusal("update: a", [&] { return a.update(mesh<double>(side + 1).view()); });
  const Sparse<double> diagonal(side * side, [](int row, auto add) { add(row, 1.0); });
  expect_refusal("has 1600 entries", [&] { return a.update(diagonal.view()); });
}

TEST_P(Multigrid, AnUpdateInheritsNoUselessSetUp) {
  const auto step_of = [&](double dt) {
    Sparse<double> a = mesh<double>(40);
    for (double& entry : a.values) entry = dt * entry + (entry > 0 ? 1 : 0);
    return MeshProblem<double>(a, random_);
  };
  for (const bool has_nan : {false, true}) {
    MeshProblem<double> first = step_of(has_nan ? 1e4 : 1e-5);
    if (has_nan) first.a.values[1] = not_a_number<double>;
    PreparedMatrix a(first.a.view(), {.placement = placement()});
    Dense<double> x(a.rows(), 1);
    EXPECT_EQ(solve_placed(Solver::cg, a, first.b, x, by_amg).status,
              has_nan ? Status::not_finite : Status::success);
    MeshProblem<double> next = step_of(1e4);
    a.update(next.a.view(), {.placement = placement()});
    EXPECT_LE(solve_placed(Solver::cg, a, next.b, x, counting).iterations, 14);
    EXPECT_LT(next.error_of(x), 1e-6);
  }
}

TEST_P(Multigrid, RepeatedEntriesCountAsTheirSum) {
  MeshProblem<double> problem(mesh<double>(40), random_);
  Sparse<double> pieces = problem.a;
  pieces.columns.clear();
  pieces.values.clear();
  for (Index i = 0; i < pieces.rows; ++i) {
    for (Index at = problem.a.starts[i]; at < problem.a.starts[i + 1]; ++at) {
      const auto spring = static_cast<double>(between(random_, 0, 1) * 1024);
      pieces.columns.insert(pieces.columns.end(), 2, problem.a.columns[at]);
      pieces.values.insert(pieces.values.end(), {problem.a.values[at] + spring, -spring});
    }
    pieces.starts[i + 1] = static_cast<int>(pieces.values.size());
  }
  Dense<double> x(pieces.rows, 1);
  const KrylovOptions options{
      .preconditioner = Preconditioner::amg, .tile = pieces.rows, .confirm = false};
  EXPECT_LE(solve(Solver::cg, pieces, problem.b, x, options).iterations, 16);
  EXPECT_LT(problem.error_of(x), 1e-6);
}

TEST(Callbacks, LambdasWithCapturesReachEverySolver) {
  Random random(4);
  const MeshProblem<double> problem(mesh<double>(30), random);
  Dense<double> x(problem.x.rows, 1);
  Index applied = 0;
  Index reported = 0;
  const auto quarter = [&](const double* r, double* z, Index n) {
    std::transform(r, r + n, z, [](double entry) { return entry / 4; });
    ++applied;
  };
  const auto note = [&](Index iterations, double /*residual*/) {
    return (reported = iterations) > 0;
  };
  const KrylovResult result = cg(problem.a.view(), problem.b.view(), x.view(),
                                 with_callbacks({.tolerance = 1e-10}, note, quarter));
  EXPECT_LT(problem.error_of(x), 1e-7);
  EXPECT_GE(applied, result.iterations);
  EXPECT_EQ(reported, result.iterations);

  const auto cancel = [&](const SolveProgress& progress) { return progress.method != Method::cg; };
  EXPECT_EQ(solve(problem.a.view(), problem.b.view(), x.view(),
                  with_progress({.method = Method::cg}, cancel))
                .status,
            Status::cancelled);
  expect_refusal("a context already",
                 [&] { static_cast<void>(with_callbacks({.context = &applied}, note)); });
}

TEST_P(Multigrid, ThreadsShareAPreparedMatrix) {
  const MeshProblem<double> problem(mesh<double>(30), random_);
  const PreparedMatrix a(problem.a.view(), {.placement = placement()});
  std::array<std::jthread, 3> threads;
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      Dense<double> b = problem.b;
      Dense<double> x(b.rows, 1);
      for (int round = 0; round < 3; ++round) {
        EXPECT_EQ(solve_placed(Solver::cg, a, b, x, by_amg).status, Status::success);
        EXPECT_LT(problem.error_of(x), 1e-6);
      }
    });
  }
}

TEST_P(Multigrid, AMatrixThatItDoesNotSuitGivesAStatus) {
  MeshProblem<double> problem(shifted_mesh(20, 1.0), random_);
  Dense<double> x(400, 1);
  EXPECT_EQ(solve(Solver::cg, problem.a, problem.b, x, by_amg).status,
            Status::not_positive_definite);
  for (const double bad : {not_a_number<double>, std::numeric_limits<double>::infinity()}) {
    for (const int entry : {0, 1}) {
      Sparse<double> a = mesh<double>(20);
      a.values[entry] = bad;
      EXPECT_EQ(solve(Solver::cg, a, problem.b, x, by_amg).status, Status::not_finite);
    }
  }
}

TEST(MultigridArguments, MisuseIsRefused) {
  const Sparse<double> a = mesh<double>(2);
  std::vector<double> b(4, 1);
  std::vector<double> x(4);
  const auto with = [&](OptionalView vectors, Preconditioner kind = Preconditioner::amg) {
    return [&, vectors, kind] {
      return cg(a.view(), b, x, {.preconditioner = kind, .near_null_space = vectors});
    };
  };
  const std::vector<double> vectors(132, not_a_number<double>);
  const std::vector<float> in_single(4);
  expect_refusal("only for the preconditioner amg", with(view(b, 4, 1), Preconditioner::jacobi));
  expect_refusal("must have 4 rows", with(view(b, 2, 2)));
  expect_refusal("at most 32 columns", with(view(vectors, 4, 33)));
  expect_refusal("has a NaN", with(view(vectors, 4, 1)));
  expect_refusal("another scalar type", with(view(in_single, 4, 1)));
  expect_refusal("use bicgstab", [&] { return bicg(a.view(), b, x, by_amg); });
  const std::vector<double> dense(16, 1);
  expect_refusal("needs a sparse matrix", [&] { return cg(view(dense, 4, 4), b, x, by_amg); });
}

}  // namespace
}  // namespace starling::tests
