#include "tests/runtime/expectations.hpp"

namespace tulle::tests {
namespace {

using Kind = LevelExpression::Kind;

TEST(Formats, PresetsAreEncodings) {
  const std::vector<std::tuple<Format, int, std::string>> presets = {
      {csr, 1, "(i) -> (i : compressed)"},
      {csr, 3, "(i, j, k) -> (i : dense, j : dense, k : compressed)"},
      {csc, 2, "(i, j) -> (j : dense, i : compressed)"},
      {dcsc, 3, "(i, j, k) -> (i : dense, k : compressed, j : compressed)"},
      {coo, 3, "(i, j, k) -> (i : compressed(nonunique), j : singleton(nonunique, soa), k : singleton(soa))"},
      {bsr(1, 4), 2, "(i, j) -> (i : dense, j floordiv 4 : compressed, j mod 4 : dense)"},
      {bsc(2, 3), 2, "(i, j) -> (j floordiv 3 : dense, i floordiv 2 : compressed, i mod 2 : dense, j mod 3 : dense)"},
      {nm(2, 4), 2, "(i, j) -> (i : dense, j floordiv 4 : dense, j mod 4 : structured[2, 4])"},
      {jagged, 3, "(i, j, k) -> (i : dense, j : ragged, k : dense)"},
      {ell, 2, "(i, j) -> (slot : dense, i : dense, j : singleton)"},
      {sell(8), 2, "(i, j) -> (i floordiv 8 : dense, slot : ragged, i mod 8 : dense, j : singleton)"},
      {dia, 2, "(i, j) -> (j - i : compressed(nonordered), j : dense)"},
      {dense, 0, "() -> ()"}};
  for (const auto& [preset, order, map] : presets) {
    EXPECT_EQ(to_string(preset.for_order(order)), "map = " + map);
    EXPECT_EQ(Format("map = " + map), preset);
    EXPECT_EQ(Format(to_string(preset)), preset);
  }
  EXPECT_NE(csr, csc.for_order(2));
  EXPECT_NE(csr, csr.with_widths(0, 16));
  EXPECT_THAT([] { csc.for_order(1); }, fails_with("needs at least 2 dimensions"));
  EXPECT_THAT([] { csr.for_order(2).for_order(3); }, fails_with("has 2 dimensions, but the tensor has 3"));
}

TEST(Formats, ReadMlirsSpellings) {
  EXPECT_EQ(Format("#sparse_tensor.encoding<{\n crdWidth = 8, map = (d0, d1) -> (d0 : dense, d1 : compressed),\n"
                   " crdWidth = 16, posWidth = 0, explicitVal = 1.0 : f32, implicitVal = 0x7F800000 : f32, }>"),
            Format("csr, crdWidth = 16, explicitVal = 1, implicitVal = inf"));
  EXPECT_EQ(Format("map = {a, b, c, d} (i = a * 2 + c, j = 4 * b + d) -> (a = i floordiv 2 : dense, "
                   "b = j floordiv 4 : compressed, c = i mod 2 : dense, d = j mod 4 : dense)"),
            bsr(2, 4));
  const Format complex("coo, explicitVal = #complex.number<:f32 1.0, -2.0> : complex<f32>");
  EXPECT_EQ(to_string(complex), "coo, explicitVal = (1, -2)");
  EXPECT_EQ(Format(to_string(complex)), complex);
}

TEST(Formats, AreBuiltAndQueriedByLevel) {
  const Format format = Format(2, {{{Kind::dimension, 1}},
                                   {{Kind::floordiv, 0, 4}},
                                   {.expression = {Kind::mod, 0, 4}, .kind = LevelKind::structured, .n = 2, .m = 4}})
                            .with_widths(0, 8);
  EXPECT_EQ(to_string(format),
            "map = (i, j) -> (j : dense, i floordiv 4 : dense, i mod 4 : structured[2, 4]), crdWidth = 8");
  EXPECT_EQ(format.level(2).n, 2);
  EXPECT_EQ(format.coordinate_width(), 8);
  EXPECT_THAT(to_levels(format, Integers{7, 5}), ElementsAre(5, 1, 3));
  EXPECT_THAT(to_dimensions(format, Integers{5, 1, 3}), ElementsAre(7, 5));
  EXPECT_THAT(to_levels(dia, Integers{7, 5}), ElementsAre(-2, 5));
  EXPECT_THAT(to_dimensions(dia.for_order(2), Integers{-2, 5}), ElementsAre(7, 5));
  EXPECT_THAT(to_dimensions("map = (i, j) -> (j - i : compressed, i : dense)", Integers{-2, 7}), ElementsAre(7, 5));
}

TEST(Formats, RefuseInvalidLevelsWithTheReason) {
  const std::vector<std::pair<std::string, std::string>> refusals = {
      {"", "dimension 0 is stored by no level"},
      {"i : dense, i : compressed", "already stored"},
      {"i : dense, k : dense", "'k' is not a declared dimension"},
      {"i : dense, j : sparse", "unknown level kind 'sparse'"},
      {"i : dense, j : compressed(high)", "unknown property 'high'"},
      {"i : dense(nonunique), j : dense", "can be nonunique or nonordered"},
      {"i : dense, j : compressed(soa)", "only a singleton level can be soa"},
      {"i : dense, j : compressed(loose)", "only a ragged level can be loose"},
      {"i : dense, j : singleton", "a singleton must follow"},
      {"i : compressed, j : singleton", "must be nonunique"},
      {"i floordiv 2 : compressed(nonunique), j : singleton(nonunique), i mod 2 : singleton(soa)", "all be soa"},
      {"i : dense, j : batch", "batch levels must come first"},
      {"i : batch, j : ragged", "cannot be batched"},
      {"j floordiv 4 : dense, j mod 4 : structured[2, 4], i : dense", "must be the last"},
      {"i : compressed, j floordiv 4 : dense, j mod 4 : structured[2, 4]", "only dense levels"},
      {"i : dense, j floordiv 4 : dense, j mod 4 : structured[5, 4]", "n from 1 to m"},
      {"i : dense, j floordiv 8 : dense, j mod 8 : structured[2, 4]", "a dimension mod m"},
      {"i : dense, j floordiv 2 : compressed", "without its 'mod'"},
      {"i : dense, j mod 2 : dense, j floordiv 2 : dense", "must follow 'floordiv c'"},
      {"i : dense, j floordiv 2 : dense, j mod 3 : dense", "must follow 'floordiv c'"},
      {"i : dense, j floordiv 1 : dense, j mod 1 : dense", "at least 2"},
      {"i * 8 + j : dense", "a level stores i, i floordiv c"},
      {"i ceildiv 2 : dense, j : dense", "a level stores i, i floordiv c"},
      {"j - i : compressed, i : dense, j : dense", "exactly one side"},
      {"j - i : dense, j : dense", "lists its coordinates"},
      {"slot : dense, i : dense, j : compressed", "must end in a singleton"},
      {"slot : dense, i : compressed, j : singleton", "are dense"}};
  for (const auto& refusal : refusals) {
    EXPECT_THAT([&] { Format{"map = (i, j) -> (" + refusal.first + ")"}; }, fails_with(refusal.second))
        << refusal.first;
  }
}

TEST(Formats, RefuseInvalidSettingsWithTheReason) {
  const std::vector<std::pair<std::string, std::string>> refusals = {
      {"", "expected a preset or 'map ='"},
      {"crs", "unknown format 'crs'"},
      {"bsr(2)", "is written bsr(R, C)"},
      {"bsr(0, 2)", "takes sizes from 1"},
      {"nm(5, 4)", "N <= M"},
      {"csr, csc", "one map or preset"},
      {"csr, crdWidth = 2", "crdWidth must be 8, 16, 32, 64 or 0, not 2"},
      {"csr, width = 8",
       "unknown key; the keys are map posWidth crdWidth explicitVal implicitVal\n  csr, width = 8\n       ^"},
      {"csr, explicitVal = 1.5 : i32", "1.5 is not a value of i32"},
      {"bsr(2, 2), explicitVal = 1", "cannot tell entries from the padding"},
      {"map = (i : #sparse_tensor<slice(1, 4, 1)>) -> (i : compressed)", "slices are not supported"},
      {"map = [c](i, j) -> (c * 3 * i : dense, i : dense, j : compressed)", "use the preset 'ell'"},
      {"map = {a, b} (i, j) -> (b = i : dense, a = j : dense)", "in the order declared"},
      {"map = {a, b} (i = b, j = a) -> (a = i : dense, b = j : dense)", "inverse of 'i' is wrong"}};
  for (const auto& refusal : refusals) {
    EXPECT_THAT([&] { Format{refusal.first}; }, fails_with(refusal.second)) << refusal.first;
  }
}

}  // namespace
}  // namespace tulle::tests
