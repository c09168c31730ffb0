#include <tulle/eigen.hpp>

#include "tests/runtime/expectations.hpp"

namespace tulle::tests {
namespace {

template <class Matrix>
concept Viewable = requires { view(std::declval<Matrix>()); };
static_assert(Viewable<const Eigen::MatrixXd&> && !Viewable<Eigen::MatrixXd> && !Viewable<Eigen::VectorXd> &&
              !Viewable<Eigen::SparseMatrix<double>>);

TEST(Eigen, DenseMatricesAreViewedWithTheirStrides) {
  Eigen::MatrixXd matrix(2, 3);
  matrix << 1, 2, 3, 4, 5, 6;
  const Eigen::VectorXd column = matrix.col(2);
  EXPECT_THAT(cells_of(view(matrix)), ElementsAre(1, 2, 3, 4, 5, 6));
  EXPECT_THAT(cells_of(view(matrix.block(0, 1, 2, 2).transpose())), ElementsAre(2, 5, 3, 6));
  EXPECT_THAT(cells_of(view(matrix.row(1))), ElementsAre(4, 5, 6));
  EXPECT_THAT(view(column).shape(), ElementsAre(2));
  EXPECT_EQ(view(matrix).values().data(), matrix.data());
  EXPECT_FALSE(view(column).values().writable());
}

TEST(Eigen, SparseMatricesAreViewedCompressedOrNot) {
  Eigen::SparseMatrix<float> matrix(2, 3);
  matrix.reserve(Eigen::VectorXi::Constant(3, 2));
  matrix.insert(1, 0) = 4;
  matrix.insert(0, 2) = 3;
  EXPECT_THAT(cells_of(view(matrix)), ElementsAre(0, 0, 3, 4, 0, 0));
  matrix.makeCompressed();
  EXPECT_EQ(view(matrix).format(), csc);
  EXPECT_EQ(view(matrix).values().data(), matrix.valuePtr());
  const Eigen::SparseMatrix<float, Eigen::RowMajor> rows = matrix;
  EXPECT_EQ(view(rows).format(), csr);
  EXPECT_THAT(cells_of(view(rows)), ElementsAre(0, 0, 3, 4, 0, 0));
}

}  // namespace
}  // namespace tulle::tests
