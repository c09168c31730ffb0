// Kernels from two manifests and from `extract`, in a program that links the runtime alone.
#include <tulle/emitted.hpp>

#include "kernels.h"
#include "planned.h"
#include "tests/offline/shipped/requests.hpp"
#include "tests/support/tensors.hpp"

namespace tulle::tests {
namespace {

using testing::HasSubstr;

const Reals cells = {1, 0, 2, 0, 3, 0};

TEST(Manifest, KernelsAreRightAtEverySize) {
  for (const std::int64_t size : {1, 7, 64, 300}) {
    const Reals matrix = random_cells(size * size, 0.1, 1);
    const Reals x = random_cells(size, 1, 2);
    const Tensor y({size}), planned_y, c;
    spmv(y, tensor_of({size, size}, matrix, csr), view(x), {.threads = 3, .min_chunk_work = 0});
    planned_spmv(planned_y, tensor_of({size, size}, matrix, csr), view(x));
    spgemm(c, tensor_of({size, size}, matrix, dcsr), tensor_of({size, 1}, x, dcsc));
    for (const Tensor& result : {y, planned_y, c}) EXPECT_EQ(cells_of(result), matrix_product(matrix, x, size));
  }
  const Tensor none;
  spmv(none, Tensor({0, 0}, csr), Tensor({0}));
  EXPECT_EQ(none.shape(), Shape{0});
}

TEST(Manifest, KernelsTakeIndicesBeyond32Bits) {
  constexpr std::int64_t huge = 1'000'000'000'000;
  const Reals values = {2, 3};
  const Tensor c;
  spgemm(c, from_entries({huge, huge}, {{5, huge - 1}, {huge - 2, 7}}, values, dcsr),
         from_entries({huge, 4}, {{7, huge - 2}, {1, 3}}, values, dcsc));
  EXPECT_EQ(c.entry_count(), 2);
  EXPECT_EQ(c.at({5, 3}), 6.0);
  EXPECT_EQ(c.at({huge - 1, 1}), 6.0);
}

TEST(Manifest, KernelsTakeHugeExtentsWithNarrowOperands) {
  constexpr std::int64_t huge = std::int64_t{1} << 33;
  const Tensor c, corner = from_entries({4, 4}, {{1}, {2}}, Buffer(cells).slice(0, 1), dcsr);
  Storage tall = corner.storage();
  tall.shape = {huge, 4};
  spgemm(c, Tensor(tall), convert(tensor_of({4, 1}, {0, 0, 5, 0}), dcsc));
  EXPECT_EQ(c.shape(), Shape({huge, 1}));
  EXPECT_EQ(c.at({1, 0}), 5.0);
}

TEST(Manifest, BindingsFollowOperandsOfAnyWidthAndStride) {
  for (const auto& [positions, coordinates] : {std::pair(32, 32), {64, 64}, {64, 16}, {8, 8}}) {
    for (const std::int64_t stride : {1, 2}) {
      const Tensor a = tensor_of({2, 3}, cells, csr.with_widths(positions, coordinates)), y({2});
      Reals x(6, 1);
      Binding step = spmv_kernel().bind({{"y", y}, {"A", a}, {"x", view(Buffer(x).slice(0, 3, stride))}});
      step();
      EXPECT_EQ(cells_of(y), Reals({3, 3}));
      x[0] = 10;
      a.values<double>()[2] = 5;
      step();
      EXPECT_EQ(cells_of(y), Reals({12, 5}));
    }
  }
}

TEST(Manifest, AResultKeepsItsStatedWidths) {
  const Tensor c({2, 2}, dcsr.with_widths(64, 16));
  spgemm(c, tensor_of({2, 3}, cells, dcsr), tensor_of({3, 2}, cells, dcsc));
  EXPECT_EQ(c.coordinates(1).type(), u16);
  EXPECT_EQ(cells_of(c), matrix_product(cells, cells, 3));
}

TEST(Manifest, GivesTypesOutputsExtentsAndPlans) {
  const Tensor y, s;
  ramp_kernel()({{"y", y}, {"s", s}, {"a", scalar(2.0F)}});
  EXPECT_EQ(cells_of(y), Reals({1, 3, 5}));
  EXPECT_EQ(y.type(), f32);
  EXPECT_EQ(s.type(), i32);
  EXPECT_EQ(s.item(), 9.0);
  EXPECT_THAT(ramp_kernel().outputs(), testing::ElementsAre("y", "s"));
  EXPECT_THAT(planned_spmv_kernel().explain(), HasSubstr("loop order: j, i"));
}

TEST(Manifest, KernelsCheckTheirArguments) {
  const Tensor a = tensor_of({2, 3}, cells, csr), x({3}), y({2});
  EXPECT_THAT([&] { spmv(y, convert(a, csc), x); }, fails_with("A has the format"));
  EXPECT_THAT([&] { spmv(y, a, convert(x, f32)); },
              fails_with("x has the type f32, but the kernel was emitted for f64"));
  EXPECT_THAT([&] { spmv(convert(y, csf), a, x); }, fails_with("y has the format"));
  EXPECT_THAT([&] { spmv(y, a, y); }, fails_with("index j has extent 3"));
  EXPECT_THAT([&] { spmv(y, Tensor(), x); }, fails_with("empty Tensor()"));
  EXPECT_THAT([&] { spmv_kernel()({{"y", y}, {"A", a}}); }, fails_with("no tensor is given for the operand x"));
  const Arguments with_t = {{"t", Tensor()}, {"y", Tensor()}, {"s", Tensor()}, {"a", scalar(1.0F)}};
  EXPECT_THAT([&] { ramp_kernel()(with_t); }, fails_with("t is not among the outputs"));
  EXPECT_THAT([&] { ramp_kernel()({with_t[1], with_t[3]}); }, fails_with("no tensor is given for the result s"));
  EXPECT_THAT([] { spmv_kernel().source(); }, fails_with("tulle::compiler"));
}

TEST(Manifest, KernelsHaveCFunctions) {
  tulle_tensor *a = nullptr, *y = nullptr, *s = nullptr;
  tulle_kernel* kernel = nullptr;
  float two = 2;
  const tulle_buffers buffers = {.values = {TULLE_F32, &two, 1}};
  ASSERT_FALSE(tulle_view(0, nullptr, nullptr, &buffers, &a) || tulle_tensor_create_inferred(&y) ||
               tulle_tensor_create_inferred(&s) || ramp_c_kernel(&kernel));
  tulle_scalar sum{};
  EXPECT_FALSE(ramp_c(a, y, s, nullptr) || tulle_tensor_at(s, nullptr, &sum));
  EXPECT_EQ(sum.as.i32, 9);
  two = 3;
  const std::array<tulle_argument, 3> arguments = {{{"a", a}, {"y", y}, {"s", s}}};
  EXPECT_FALSE(tulle_kernel_run(kernel, 3, arguments.data(), nullptr) || tulle_tensor_at(s, nullptr, &sum));
  EXPECT_EQ(sum.as.i32, 12);
  EXPECT_EQ(ramp_c(nullptr, y, s, nullptr), TULLE_ERROR);
  EXPECT_STREQ(tulle_last_error(), "a is NULL");
  tulle_kernel_free(kernel);
  for (tulle_tensor* tensor : {a, y, s}) tulle_tensor_free(tensor);
}

TEST(EmittedSource, IsRefusedByAnotherRuntime) {
  EXPECT_THAT([] { emitted::load("0.0.1-000000000000", nullptr); }, fails_with("emit it again"));
}

TEST(Extracted, KernelsAreFoundHoweverTheirConstantsAreSpelled) {
  const Reals vector = {0, 1, 0, 0};
  const std::vector<Tensor> operands = {tensor_of({4}, vector, nm(1, 4), f32), tensor_of({4}, vector, dense, i16),
                                        tensor_of({4}, vector, dense, u8),
                                        tensor_of({4}, vector, "csr, explicitVal = 1"),
                                        tensor_of({4}, vector, "csf, posWidth = 16, crdWidth = 8, implicitVal = -inf")};
  ASSERT_EQ(sums().size(), operands.size());
  for (auto x = operands.begin(); const Kernel& kernel : sums()) {
    const Tensor s;
    kernel({{"s", s}, {"x", *x++}});
    EXPECT_EQ(s.item(), 1.0);
  }
}

TEST(Extracted, KernelsKeepTheResultsThatACallPasses) {
  const Tensor x({2}), p = tensor_of({2}, {1, 2}), s, t;
  update({{"x", x}, {"p", p}, {"s", s}});
  EXPECT_EQ(s.item(), 6.0);
  update({{"x", x}, {"p", p}, {"t", t}});
  EXPECT_EQ(cells_of(t), Reals({4, 8}));
  update({{"x", x}, {"p", p}});
  EXPECT_EQ(cells_of(x), Reals({3, 6}));
}

TEST(Extracted, KernelsServeOnlyTheirOwnRequest) {
  EXPECT_THAT([] { compile("s = x(i)", {{"x", c64}}); }, fails_with("no kernel was extracted for 's = x(i)'"));
}

}  // namespace
}  // namespace tulle::tests
