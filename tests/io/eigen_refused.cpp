// Must not compile with MISUSE defined: the test looks for the message that says what to write.
#include <Eigen/Core>

#include <starling/spmm.hpp>

void misuse([[maybe_unused]] Eigen::MatrixXd& a) {
#if MISUSE == 1
  const starling::VectorView<double> x = a.row(0);
#elif MISUSE == 2
  starling::view(a.transpose(), 2, 2);
#elif MISUSE == 3
  starling::row_major(a, 2, 2);
#endif
}
