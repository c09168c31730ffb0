// What plugin_host loads: it compiles and runs a kernel that calls libm, on two threads.
#include <tulle/tulle.h>

enum { SIZE = 100000 };

/// The mean of exp(0), or 0 after a failure.
double mean_of_exponentials(void) {
  const int64_t size = SIZE;
  tulle_tensor *x = NULL, *s = NULL;
  tulle_context* context = NULL;
  tulle_kernel* kernel = NULL;
  tulle_scalar sum = {0};
  const bool failed = tulle_context_create(&(tulle_host){.threads = 2}, &context) ||
                      tulle_tensor_create(1, &size, NULL, TULLE_F64, NULL, &x) || tulle_tensor_create_inferred(&s) ||
                      tulle_compile("s = sum[i](exp(x(i)))", NULL, &kernel) ||
                      tulle_kernel_run(kernel, 2, (tulle_argument[]){{"s", s}, {"x", x}}, context) ||
                      tulle_tensor_at(s, NULL, &sum);
  tulle_kernel_free(kernel);
  tulle_tensor_free(x);
  tulle_tensor_free(s);
  tulle_context_free(context);
  return failed ? 0 : sum.as.f64 / SIZE;
}
