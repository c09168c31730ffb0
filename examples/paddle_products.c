// Paddle's five sparse products, through the C API, on this program's own arrays. The operands are batches of two
// matrices with unequally many entries, in Paddle's layouts. Each result is checked against plain dense loops.
#include <stdio.h>
#include <stdlib.h>

#include <tulle/tulle.h>

enum { BATCHES = 2, SIZE = 3, CELLS = BATCHES * SIZE * SIZE, ENTRIES = 7 };
static const int64_t shape[] = {BATCHES, SIZE, SIZE};

// One sparse tensor, as CSR, as COO, and in full. The rows' positions restart in each batch.
static int64_t crows[] = {0, 2, 3, 5, /**/ 0, 0, 1, 2};
static int64_t indices[3][ENTRIES] = {{0, 0, 0, 0, 0, 1, 1}, {0, 0, 1, 2, 2, 1, 2}, {0, 2, 1, 0, 1, 2, 1}};
static float values[ENTRIES] = {1, 2, 3, 4, 5, 6, 7};
static const float full[CELLS] = {1, 0, 2, 0, 3, 0, 4, 5, 0, /**/ 0, 0, 0, 0, 0, 6, 0, 7, 0};
static float x[CELLS] = {1, 2, 3, 4, 5, 6, 7, 8, 9, /**/ 9, 8, 7, 6, 5, 4, 3, 2, 1};

static void check(tulle_status status) {
  if (status == TULLE_OK) return;
  fprintf(stderr, "%s\n", tulle_last_error());
  exit(1);
}

static tulle_tensor* view_dense(float* cells) {
  tulle_tensor* tensor;
  check(tulle_view(3, shape, NULL, &(tulle_buffers){.values = {TULLE_F32, cells, CELLS}}, &tensor));
  return tensor;
}

static tulle_tensor* view_csr(void) {
  const tulle_batched_buffers buffers = {
      {TULLE_I64, crows, BATCHES * (SIZE + 1)}, {TULLE_I64, indices[2], ENTRIES}, {TULLE_F32, values, ENTRIES}};
  tulle_tensor* tensor;
  check(tulle_view_paddle_csr(3, shape, &buffers, &tensor));
  return tensor;
}

static tulle_tensor* view_coo(const tulle_format* coo) {
  tulle_level_buffers levels[3] = {0};
  for (int level = 0; level < 3; ++level)
    levels[level].coordinates = (tulle_buffer){TULLE_I64, indices[level], ENTRIES};
  tulle_tensor* tensor;
  check(tulle_view(3, shape, coo, &(tulle_buffers){3, levels, {TULLE_F32, values, ENTRIES}}, &tensor));
  return tensor;
}

// C = A B, or, with a mask, only the cells of it that the mask stores.
static void multiply(tulle_tensor* c, const tulle_tensor* a, const tulle_tensor* b, const tulle_tensor* mask) {
  const char* notation = mask ? "C(n,i,k) = pattern(M(n,i,k)) * A(n,i,j) * B(n,j,k)" : "C(n,i,k) = A(n,i,j) * B(n,j,k)";
  const tulle_argument arguments[] = {{"C", c}, {"A", a}, {"B", b}, {"M", mask}};
  tulle_kernel* kernel;
  check(tulle_compile(notation, NULL, &kernel));
  check(tulle_kernel_run(kernel, mask ? 4 : 3, arguments, NULL));
  tulle_kernel_free(kernel);
}

static void multiply_into_dense(float* cells, const tulle_tensor* a, const tulle_tensor* b) {
  tulle_tensor* c = view_dense(cells);
  multiply(c, a, b, NULL);
  tulle_tensor_free(c);
}

static tulle_tensor* create_sparse(const tulle_format* format) {
  tulle_tensor* tensor;
  check(tulle_tensor_create(3, shape, format, TULLE_F32, NULL, &tensor));
  return tensor;
}

// These two read a sparse result as Paddle would, spread it out in `cells`, and free it.
static void take_csr(float* cells, tulle_tensor* tensor) {
  tulle_batched_buffers buffers;
  check(tulle_tensor_to_paddle_csr(tensor, &buffers));
  const int64_t* rows = buffers.positions.data;
  const int64_t* column = buffers.coordinates.data;
  const float* value = buffers.values.data;
  for (int batch = 0; batch < BATCHES; ++batch, rows += SIZE + 1) {
    for (int row = 0; row < SIZE; ++row, cells += SIZE) {
      for (int64_t at = rows[row]; at < rows[row + 1]; ++at) cells[*column++] = *value++;
    }
  }
  tulle_tensor_free(tensor);
}

static void take_coo(float* cells, tulle_tensor* tensor) {
  tulle_contents contents;
  tulle_level_buffers levels[3];
  check(tulle_tensor_contents(tensor, &contents));
  for (int level = 0; level < 3; ++level) check(tulle_tensor_level(tensor, level, &levels[level]));
  for (int64_t at = 0; at < contents.values.size; ++at) {
    int64_t cell = 0;
    for (int level = 0; level < 3; ++level) cell = cell * SIZE + ((const int64_t*)levels[level].coordinates.data)[at];
    cells[cell] = ((const float*)contents.values.data)[at];
  }
  tulle_tensor_free(tensor);
}

static bool is_product(const char* name, const float* cells, const float* a, const float* b, const float* mask) {
  int wrong = 0;
  for (int cell = 0; cell < CELLS; ++cell) {
    const int batch = cell / (SIZE * SIZE), row = cell / SIZE, column = cell % SIZE;
    float sum = 0;
    for (int j = 0; j < SIZE; ++j) sum += a[row * SIZE + j] * b[(batch * SIZE + j) * SIZE + column];
    wrong += cells[cell] != (mask && mask[cell] == 0 ? 0 : sum);
  }
  printf("%s: %s\n", name, wrong ? "wrong" : "right");
  return wrong == 0;
}

int main(void) {
  tulle_format *csr64, *coo64;
  check(tulle_format_parse("csr, crdWidth = 64", &csr64));
  check(tulle_format_parse("coo, crdWidth = 64", &coo64));
  tulle_tensor *csr = view_csr(), *coo = view_coo(coo64), *dense = view_dense(x);
  tulle_tensor *csr_product = create_sparse(csr64), *coo_product = create_sparse(coo64), *masked = create_sparse(csr64);

  float results[5][CELLS] = {0};
  multiply_into_dense(results[0], csr, dense);
  multiply_into_dense(results[1], coo, dense);
  multiply(csr_product, csr, csr, NULL);
  take_csr(results[2], csr_product);
  multiply(coo_product, coo, coo, NULL);
  take_coo(results[3], coo_product);
  multiply(masked, dense, dense, csr);
  take_csr(results[4], masked);

  bool right = is_product("CSR @ dense", results[0], full, x, NULL);
  right &= is_product("COO @ dense", results[1], full, x, NULL);
  right &= is_product("CSR @ CSR", results[2], full, full, NULL);
  right &= is_product("COO @ COO", results[3], full, full, NULL);
  right &= is_product("masked_matmul", results[4], x, x, full);

  tulle_tensor_free(csr);
  tulle_tensor_free(coo);
  tulle_tensor_free(dense);
  tulle_format_free(csr64);
  tulle_format_free(coo64);
  return right ? 0 : 1;
}
