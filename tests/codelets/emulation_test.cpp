// The arithmetic of emulated products, in plain loops over the functions that the kernels call.
#include <climits>
#include <numeric>
#include <set>

#include "codelets/emulation/blocking.hpp"
#include "tests/hard_products.hpp"

namespace starling::tests {
namespace {

namespace emulation = codelets::emulation;
using emulation::Int128;

constexpr std::array counts{7, 8, 9, 14, 15, 16};

using Bytes = std::vector<unsigned>;

unsigned dot_of_bytes(const Bytes& a, const Bytes& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0U);
}

template <class Body>
void with_count(int count, Body body) {
  emulation::unrolled<6>([&](auto each) {
    constexpr int constant = counts[decltype(each)::value];
    if (constant == count) body(std::integral_constant<int, constant>{});
  });
}

/// The reference: what the GPU does, one entry at a time.
template <class T>
class EmulatedProduct {
 public:
  explicit EmulatedProduct(const Factors<T>& factors) : depth_(factors.a.columns) {
    for (Index i = 0; i < factors.a.rows; ++i)
      add_vector(emulation::left, [&](Index p) { return factors.a(i, p); });
    for (Index j = 0; j < factors.b.columns; ++j)
      add_vector(emulation::right, [&](Index p) { return factors.b(p, j); });
    for (const Vector& a : vectors_[emulation::left]) {
      for (const Vector& b : vectors_[emulation::right]) {
        certificate.not_least =
            std::max(certificate.not_least, ~dot_of_bytes(a.magnitudes, b.magnitudes));
      }
    }
    choice = certificate.choice(depth_);
    if (choice != emulation::no_choice) split();
  }

  [[nodiscard]] T at(Index i, Index j) const {
    const Vector& a = vectors_[emulation::left][i];
    const Vector& b = vectors_[emulation::right][j];
    const auto residue = [&](int modulus, int part = 0) {
      const int plane = parts * modulus + part;
      return emulation::Modulus::of(emulation::moduli.at(modulus))
          .reduce(dot_of_bytes(a.planes[plane], b.planes[plane]));
    };
    std::array<Int128, 2> sum{};
    with_count(emulation::fewest_moduli<T> + choice, [&](auto count) {
      if constexpr (is_complex<T>) {
        sum = {emulation::rebuilt_complex<decltype(count)::value, false>(residue),
               emulation::rebuilt_complex<decltype(count)::value, true>(residue)};
      } else {
        sum[0] = emulation::rebuilt<decltype(count)::value>(residue);
      }
    });
    const long double scale = a.scale.power.at(choice) * b.scale.power.at(choice);
    return narrowed<T>(Wide(static_cast<double>(sum[0]), static_cast<double>(sum[1])) / scale);
  }

  emulation::Certificate certificate;
  int choice = emulation::no_choice;

 private:
  static constexpr int parts = emulation::parts_of<T>;

  struct Vector {
    std::vector<decltype(codelets::doubled(codelets::plain(T{})))> entries;
    emulation::Scale scale;
    Bytes magnitudes;
    std::vector<Bytes> planes;
  };

  template <class Entry>
  void add_vector(emulation::Factor factor, Entry entry) {
    Vector& vector = vectors_.at(factor).emplace_back();
    emulation::Norms norms;
    for (Index p = 0; p < depth_; ++p)
      norms.add(vector.entries.emplace_back(codelets::doubled(codelets::plain(entry(p)))));
    emulation::Demands own;
    vector.scale = emulation::Scaler::of<T>(depth_).scale(norms, own);
    emulation::Demands& most = certificate.demands.at(factor);
    most.spread = std::max(most.spread, own.spread);
    for (int each = 0; each < emulation::choices; ++each)
      most.by_choice.at(each) = std::max(most.by_choice.at(each), own.by_choice.at(each));
    for (const auto& each : vector.entries)
      vector.magnitudes.push_back(vector.scale.magnitude_of(emulation::absolute(each)));
  }

  void split() {
    const int count = emulation::fewest_moduli<T> + choice;
    for (const emulation::Factor factor : {emulation::left, emulation::right}) {
      const auto splitters = emulation::splitters_for(factor, count);
      for (Vector& vector : vectors_.at(factor)) {
        for (int plane = 0; plane < parts * count; ++plane) {
          Bytes& bytes = vector.planes.emplace_back();
          for (const auto& entry : vector.entries) {
            bytes.push_back(splitters.at(plane / parts)
                                .residue(emulation::integer_part(
                                    entry, vector.scale.power.at(choice), plane % parts)));
          }
        }
      }
    }
  }

  Index depth_;
  std::array<std::vector<Vector>, 2> vectors_;
};

TEST(Emulation, ReducesEverySumThatTheTensorCoresCanGive) {
  static_assert(255 * 255 * emulation::deepest_sum < Index{1} << 31);
  Random random(1);
  for (const unsigned modulus : emulation::moduli) {
    for (unsigned trial = 0; trial < 2000; ++trial) {
      const unsigned x = trial < 600 ? INT_MAX - trial : static_cast<unsigned>(random() >> 1U);
      ASSERT_EQ(emulation::Modulus::of(modulus).reduce(x), x % modulus);
    }
  }
}

TEST(Emulation, RebuildsTheExactProductOfAnyTwoIntegersInRange) {
  Random random(2);
  for (const int count : counts) {
    const auto left = emulation::splitters_for(emulation::left, count);
    const auto right = emulation::splitters_for(emulation::right, count);
    const auto most = static_cast<Index>(
        std::sqrt(0.499 * static_cast<double>(emulation::product_of_moduli(0, count))));
    for (int trial = 0; trial < 500; ++trial) {
      const Index a =
          trial < 9 ? most * (trial % 3 - 1) : between(random, -most, most) >> trial % 50;
      const Index b = trial < 9 ? most * (trial / 3 - 1) : between(random, -most, most);
      const auto residue = [&](int i) {
        return left.at(i).residue(a) * right.at(i).residue(b) % emulation::moduli.at(i);
      };
      with_count(count, [&](auto constant) {
        EXPECT_TRUE(emulation::rebuilt<decltype(constant)::value>(residue) == Int128{a} * b)
            << a << " times " << b << " with " << count;
      });
    }
  }
}

TEST(Emulation, WhateverIsCertifiedKeepsTheBound) {
  Random random(3);
  for_each_scalar([&]<class T>(T) {
    std::set<int> choices;
    int by_magnitudes = 0;
    for (int trial = 0; trial < 6 * kinds_of_data; ++trial) {
      const auto data = static_cast<Data>(trial % kinds_of_data);
      const Index depth =
          trial < 3 * kinds_of_data ? between(random, 1, 40) : between(random, 200, 400);
      SCOPED_TRACE(testing::Message() << "data " << trial % kinds_of_data << ", depth " << depth);
      const Factors<T> factors(data, 4, 3, depth, random);
      const EmulatedProduct<T> product(factors);
      choices.insert(product.choice);
      if (product.choice == emulation::no_choice) {
        EXPECT_FALSE(is_easy(data) && depth >= 200);
        continue;
      }
      by_magnitudes += product.certificate.needs_magnitudes(depth);
      for (Index entry = 0; entry < 12; ++entry) {
        const double excess =
            factors.excess(entry % 4, entry / 4, product.at(entry % 4, entry / 4));
        EXPECT_LE(excess, data == Data::integers ? 0 : 1);
      }
    }
    EXPECT_THAT(choices, testing::IsSupersetOf({emulation::no_choice, 0, 1}));
    EXPECT_GT(by_magnitudes, 0);
  });
}

// Every rounding errs by nearly half a unit, and in the same direction.
TEST(Emulation, TheBoundHoldsWhereAllRoundingsAddUp) {
  constexpr Index depth = 64;
  Random random(4);
  double worst = 0;
  for (int gap = 0; gap < 40; ++gap) {
    Factors<float> factors(Data::uniform, 1, 1, depth, random);
    for (int choice = 0; choice < emulation::choices; ++choice) {
      const double unit =
          1 /
          std::exp2(std::floor(std::log2(emulation::Scaler::of<float>(depth).longest.at(choice))));
      factors.a.for_each([&](float& entry) {
        entry = static_cast<float>((std::floor(std::exp2(-gap / 2.0) / 8 / unit) + 0.49) * unit);
      });
      factors.b.for_each([](float& entry) { entry = 1; });
      factors.a(0, 0) = 0.75F;
      factors.b(0, 0) = 0;
      const EmulatedProduct<float> product(factors);
      if (product.choice != emulation::no_choice)
        worst = std::max(worst, factors.excess(0, 0, product.at(0, 0)));
    }
  }
  EXPECT_THAT(worst, testing::AllOf(testing::Gt(0.05), testing::Le(1)));
}

TEST(Emulation, NothingIsCertifiedBesideANaNOrAnInfinity) {
  Random random(5);
  for_each_scalar([&]<class T>(T) {
    using Limits = std::numeric_limits<Real<T>>;
    for (const Real<T> odd : {Limits::quiet_NaN(), Limits::infinity(), Limits::max()}) {
      for (const bool in_a : {false, true}) {
        Factors<T> factors(Data::zero_rows, 3, 3, 50, random);
        (in_a ? factors.a(0, 7) : factors.b(7, 1)) = odd;
        EXPECT_EQ(EmulatedProduct<T>(factors).choice, emulation::no_choice);
      }
    }
  });
}

TEST(Emulation, PiecesFitTheirBudgetAndTheirSumsFit31Bits) {
  Random random(6);
  for (int trial = 0; trial < 300; ++trial) {
    const auto size = [&] { return between(random, 1, Index{1} << between(random, 1, 18)); };
    const Index m = size();
    const Index n = size();
    const Index k = size();
    const Index budget = Index{1} << between(random, 20, 33);
    const auto pieces = emulation::Blocking::within(budget, m, n, k, n, 16);
    EXPECT_TRUE(pieces || budget < Index{1} << 29);
    if (!pieces) continue;
    EXPECT_LE(pieces->layout(n, 16).end, budget);
    EXPECT_LE(pieces->depth, emulation::deepest_sum);
    EXPECT_GE(pieces->depth, std::min<Index>(k, 512));
  }
}

}  // namespace
}  // namespace starling::tests
