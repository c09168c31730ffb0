#include <cmath>
#include <limits>

#include "tests/runtime/expectations.hpp"

namespace tulle::tests {
namespace {

TEST(Types, ParseTheirNames) {
  for (const Type type : all_types) EXPECT_EQ(parse_type(to_string(type)), type);
  EXPECT_THAT([] { parse_type("float"); }, fails_with("unknown type 'float'"));
}

TEST(Types, PromoteAsInNumPy) {
  const std::vector<std::array<Type, 3>> promotions = {
      {i8, u8, i16},    {i32, u32, i64},  {i64, u64, f64}, {i8, f16, f16},   {i16, f16, f32},   {i32, f32, f64},
      {f16, bf16, f32}, {f64, c64, c128}, {i16, c64, c64}, {i32, c64, c128}, {boolean, i8, i8}, {u8, u32, u32}};
  for (const auto& [a, b, common] : promotions) {
    EXPECT_EQ(common_type(a, b), common) << to_string(a) << ' ' << to_string(b);
    EXPECT_EQ(common_type(b, a), common);
  }
}

TEST(Scalars, PrintWhatTheyParse) {
  for (const char* text :
       {"0.1", "-0", "-inf", "nan", "true", "18446744073709551615", "-9223372036854775808", "(1.5, -2)"}) {
    EXPECT_EQ(to_string(Scalar::parse(text)), text);
  }
  EXPECT_TRUE(Scalar::parse(to_string(Scalar(0.1F))).same_as(0.1F));
  EXPECT_THAT([] { Scalar::parse("1.5x"); }, fails_with("'1.5x' is not a number"));
}

TEST(Scalars, CompareExactlyAcrossTypes) {
  EXPECT_TRUE(Scalar(3).same_as(3.0F));
  EXPECT_TRUE(Scalar(std::nan("")).same_as(std::nanf("")));
  EXPECT_FALSE(Scalar((std::int64_t{1} << 53) + 1).same_as(0x1p53));
  EXPECT_FALSE(Scalar(-1).same_as(~std::uint64_t{0}));
}

TEST(Scalars, FitTypesThatKeepThem) {
  EXPECT_TRUE(Scalar(0.1).fits(f16));
  EXPECT_TRUE(Scalar(infinity).fits(bf16));
  EXPECT_FALSE(Scalar(1e6).fits(f16));
  EXPECT_FALSE(Scalar(infinity).fits(i32));
  EXPECT_FALSE(Scalar(256).fits(u8));
  EXPECT_FALSE(Scalar(std::complex(1.0, 1.0)).fits(f64));
}

TEST(Buffers, SliceAndCheckTheirSpans) {
  const std::vector<int> numbers = {0, 1, 2, 3, 4, 5};
  const Buffer all(numbers);
  EXPECT_THAT(listed(all.slice(5, 3, -2)), ElementsAre(5, 3, 1));
  EXPECT_THAT([&] { all.slice(2, 3, 2); }, fails_with("out of range"));
  EXPECT_THAT([&] { all.as<int>(); }, fails_with("read-only"));
  EXPECT_THAT([&] { all.as<const float>(); }, fails_with("holds i32, not f32"));
  EXPECT_THAT([&] { all.slice(0, 3, 2).as<const int>(); }, fails_with("stride of 2"));
  static_assert(!std::is_constructible_v<Buffer, std::vector<int>>);
}

TEST(Buffers, AreAlignedOrRefused) {
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(Buffer::allocate(u8, 3).data()) % 64, 0);
  EXPECT_THAT([] { Buffer::allocate(c128, std::int64_t{1} << 62); }, fails_with("cannot fit in memory"));
  EXPECT_THAT([] { Tensor(Shape{1 << 30, 1 << 30, 1 << 30}); }, fails_with("cannot fit in memory"));
}

}  // namespace
}  // namespace tulle::tests
