// Eigen's matrices and their parts, wherever a container becomes a view or a vector.
#include <gtest/gtest.h>

#include <Eigen/Core>

#include <starling/spmm.hpp>

namespace starling::tests {
namespace {

using Columns = Eigen::MatrixXd;
using Rows = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

template <class A>
constexpr bool has_view = requires {
  view(std::declval<A>(), 1, 1);
};
static_assert(has_view<Columns&> && has_view<Eigen::Block<Columns>>);
static_assert(!has_view<Columns> && !has_view<std::vector<double>>, "the view would dangle");

template <class T, class Part>
void expect_entries_of(const Part& part, View<T> seen) {
  ASSERT_EQ(std::pair(seen.rows, seen.columns), std::pair(part.rows(), part.cols()));
  for (Index j = 0; j < seen.columns; ++j) {
    for (Index i = 0; i < seen.rows; ++i) {
      EXPECT_EQ(&seen(i, j), part.data() + i * part.rowStride() + j * part.colStride());
    }
  }
}

TEST(EigenParts, EveryBlockIsViewedWhereItLies) {
  Columns a(5, 4);
  Rows r(5, 4);
  for (Index m = 1; m <= 5; ++m) {
    for (Index n = 1; n <= 4; ++n) {
      auto block = a.bottomRightCorner(m, n);
      const Eigen::Ref<const Columns> reference = block;
      expect_entries_of(block, view(block, m, n));
      expect_entries_of(block, view(a.bottomRightCorner(m, n), m, n, 5));
      expect_entries_of(block, view(reference, m, n));
      auto rows = r.bottomRightCorner(m, n);
      expect_entries_of(rows.transpose(), row_major(rows, m, n).transpose);
      expect_entries_of(rows.transpose(), view(rows.transpose(), n, m));
    }
  }
}

TEST(EigenParts, NoViewReachesOutsideItsBlock) {
  Columns a(5, 4);
  Rows r(5, 4);
  EXPECT_THROW(view(a.topLeftCorner(2, 2), 2, 2, 2), ArgumentError);
  EXPECT_THROW(view(a.topLeftCorner(2, 2), 4, 1), ArgumentError);
  EXPECT_THROW(view(a.topLeftCorner(2, 2), 6, 1), ArgumentError);
  EXPECT_THROW(view(a.topLeftCorner(2, 2), 1, 4), ArgumentError);
  EXPECT_THROW(row_major(r.topLeftCorner(3, 2), 2, 3), ArgumentError);
  EXPECT_THROW(VectorView<double>(a.block(0, 0, 1, 4)), ArgumentError);
  EXPECT_THROW(VectorView<double>(r.block(0, 0, 5, 1)), ArgumentError);
  Eigen::MatrixXi indices(2, 2);
  const std::vector<int> starts = {0, 1};
  EXPECT_THROW(csr(1, 1, indices.topRows(1), starts, a), ArgumentError);
  EXPECT_THROW(csr(1, 1, starts, indices.topRows(1), a), ArgumentError);
  EXPECT_THROW(csr(1, 1, starts, starts, a.topRows(1)), ArgumentError);
}

TEST(EigenParts, ProductsWriteOnlyTheirPart) {
  const Eigen::Vector3i starts(0, 1, 3);
  const Eigen::Vector3i columns(1, 0, 1);
  const Eigen::Vector3d values(2, 3, 4);
  const auto sparse = csr(2, 2, starts, columns, values);
  const Columns dense{{0, 2}, {3, 4}};
  const Columns x = Eigen::VectorXd::LinSpaced(20, 1, 20).reshaped(5, 4);
  Columns expected = -x;
  expected.block(1, 1, 2, 3) = dense.lazyProduct(x.topLeftCorner(2, 3));

  Columns y = -x;
  spmm(1.0, sparse, view(x.topLeftCorner(2, 3), 2, 3), 0.0, view(y.block(1, 1, 2, 3), 2, 3));
  EXPECT_TRUE(y == expected);
  y = -x;
  for (Index j = 0; j < 3; ++j) spmv(1.0, sparse, x.col(j).head(2), 0.0, y.block(1, j + 1, 2, 1));
  EXPECT_TRUE(y == expected);
  const Rows by_rows = x;
  Rows z = -x;
  spmm(1.0, sparse, row_major(by_rows.topLeftCorner(2, 3), 2, 3), 0.0,
       row_major(z.block(1, 1, 2, 3), 2, 3));
  EXPECT_TRUE(z == expected);
}

}  // namespace
}  // namespace starling::tests
