// The drop-in, preloaded over a BLAS and LAPACK with 64-bit integers under the ordinary names.
#include <gmock/gmock.h>

#include <array>
#include <cstdint>

using Integer = std::int64_t;

extern "C" {
void dgesv_(const Integer*, const Integer*, double*, const Integer*, Integer*, double*,
            const Integer*, Integer*);
void dgetrf_(const Integer*, const Integer*, double*, const Integer*, Integer*, Integer*);
void dgetrs_(const char*, const Integer*, const Integer*, const double*, const Integer*,
             const Integer*, double*, const Integer*, Integer*, std::size_t);
void dposv_(const char*, const Integer*, const Integer*, double*, const Integer*, double*,
            const Integer*, Integer*, std::size_t);
void cblas_dgemm(int, int, int, Integer, Integer, Integer, double, const double*, Integer,
                 const double*, Integer, double, double*, Integer);
}

namespace {

using testing::ElementsAre;

const Integer one = 1;
const Integer two = 2;

TEST(Ilp64, LuKeepsTheWidthOfPivotsAndInfo) {
  for (const bool by_driver : {false, true}) {
    std::array<double, 4> a{1, 2, 4, 4};
    std::array<double, 2> b{9, 10};
    std::array<Integer, 2> pivots{-1, -1};
    Integer info = -1;
    if (by_driver) {
      dgesv_(&two, &one, a.data(), &two, pivots.data(), b.data(), &two, &info);
    } else {
      dgetrf_(&two, &two, a.data(), &two, pivots.data(), &info);
      dgetrs_("N", &two, &one, a.data(), &two, pivots.data(), b.data(), &two, &info, 1);
    }
    EXPECT_EQ(info, 0);
    EXPECT_THAT(pivots, ElementsAre(2, 2));
    EXPECT_THAT(b, ElementsAre(1, 2));
  }
}

TEST(Ilp64, CholeskyKeepsTheWidthOfInfo) {
  std::array<double, 4> a{4, 2, 2, 2};
  std::array<double, 2> b{8, 6};
  Integer info = -1;
  dposv_("L", &two, &one, a.data(), &two, b.data(), &two, &info, 1);
  EXPECT_EQ(info, 0);
  EXPECT_THAT(b, ElementsAre(1, 2));
}

TEST(Ilp64, CblasTakesALeadingDimensionBeyond32Bits) {
  constexpr int by_columns = 102;
  constexpr int plain = 111;
  constexpr Integer far = Integer{1} << 32;
  const std::array<double, 2> a{2, 3};
  const double b = 5;
  std::array<double, 2> c{};
  cblas_dgemm(by_columns, plain, plain, 2, 1, 1, 1, a.data(), far, &b, far, 0, c.data(), far);
  EXPECT_THAT(c, ElementsAre(10, 15));
}

}  // namespace
