// Prints the row sums of the 5 x 5 matrix in a file.
#include <stdio.h>

#include "kernels.h"

int main(int count, char** words) {
  const int64_t size = 5;
  double ones[] = {1, 1, 1, 1, 1}, sums[5];
  tulle_tensor *A = NULL, *x = NULL, *y = NULL;
  const bool failed = tulle_tensor_read(count > 1 ? words[1] : "roads.mtx", NULL, TULLE_F64, NULL, &A) ||
                      tulle_view(1, &size, NULL, &(tulle_buffers){.values = {TULLE_F64, ones, size}}, &x) ||
                      tulle_view(1, &size, NULL, &(tulle_buffers){.values = {TULLE_F64, sums, size}}, &y) ||
                      spmv_c(y, A, x, NULL);
  if (failed) fprintf(stderr, "%s\n", tulle_last_error());
  for (int row = 0; row < size && !failed; ++row) printf("%g\n", sums[row]);
  tulle_tensor_free(A);
  tulle_tensor_free(x);
  tulle_tensor_free(y);
  return failed;
}
