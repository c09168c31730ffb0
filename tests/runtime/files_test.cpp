#include <fstream>
#include <limits>

#include <fmt/core.h>

#include "tests/runtime/expectations.hpp"
#include "tests/support/scratch_folder.hpp"

namespace tulle::tests {
namespace {

using namespace std::string_literals;

const std::string banner = "%%MatrixMarket matrix coordinate real general\n";

class Files : public testing::Test {
 protected:
  Tensor parse(const std::string& name, const std::string& text, const ReadOptions& options = {}) const {
    std::ofstream(folder / name, std::ios::binary) << text;
    return read(folder / name, options);
  }
  auto parsing(const std::string& name, const std::string& text, const ReadOptions& options = {}) const {
    return [=, this] { parse(name, text, options); };
  }
  Tensor round_trip(const std::string& name, const Tensor& tensor, const ReadOptions& options = {}) const {
    write(folder / name, tensor);
    return read(folder / name, options);
  }

  ScratchFolder folder;
};

std::string as_utf16(const std::string& text) {
  std::string wide = "\xFF\xFE";
  for (const char c : text) wide += {c, 0};
  return wide;
}

TEST_F(Files, ReadAsPeopleSaveThem) {
  const std::string clean = banner + "2 2 2\n1 2 300\n2 1 -0.5\n";
  for (
      const std::string& text : {
          clean,
          "\xEF\xBB\xBF" + clean,
          as_utf16(clean),
          "%%MatrixMarket matrix coordinate real general\r\n2 2 2\r\n1 2 300\r\n2 1 -0.5\r\n"s,
          "%%MatrixMarket matrix coordinate real general\r2 2 2\r1 2 300\r2 1 -0.5\r"s,
          "\n%%MATRIXMARKET\tMATRIX Coordinate REAL General \n\n% note\n 2\t2 2\n\n\t1\t2\t+3.0D+02 \n% note\n2 1 -.5E0"s,
          banner + "2 2 2\n2.0 1e0 -0.5 % note\n+1 02 3e2\n\n\n",
      }) {
    const Tensor tensor = parse("a.mtx", text);
    EXPECT_THAT(cells_of(tensor), ElementsAre(0, 300, -0.5, 0)) << text;
    EXPECT_EQ(tensor.format(), csr);
  }
}

TEST_F(Files, ExpandSymmetries) {
  EXPECT_THAT(cells_of(parse("a.mtx", "%%MatrixMarket matrix coordinate pattern symmetric\n2 2 2\n1 1\n2 1\n")),
              ElementsAre(1, 1, 1, 0));
  EXPECT_THAT(cells_of(parse("a.mtx", "%%MatrixMarket matrix array integer skew-symmetric\n3 3\n1\n2\n3\n")),
              ElementsAre(0, -1, -2, 1, 0, -3, 2, 3, 0));
  const Tensor hermitian = parse("a.mtx", "%%MatrixMarket matrix coordinate complex hermitian\n2 2 1\n2 1 3 4\n");
  EXPECT_EQ(to_string(hermitian.at({0, 1})), "(3, -4)");
  EXPECT_THAT(parsing("a.mtx", "%%MatrixMarket matrix coordinate integer skew-symmetric\n2 2 1\n2 1 3\n", {.type = u8}),
              fails_with("u8 cannot hold the negative of 3"));
}

TEST_F(Files, NameTheLineOfAMistake) {
  EXPECT_THAT(parsing("a.mtx", ""), fails_with("a.mtx:1: expected a first line such as"));
  EXPECT_THAT(parsing("a.mtx", banner + "2 2 2\n1 1 1\n\n3 1 1\n"),
              fails_with("a.mtx:5: coordinate 3 is out of range"));
  EXPECT_THAT(parsing("a.mtx", banner + "2 2 1\n1 1 1,5\n"), fails_with("a.mtx:3: '1,5' is not a number"));
  EXPECT_THAT(parsing("a.mtx", banner + "2 2 1\n1 1\n"), fails_with("a.mtx:3: expected 2 coordinates and a value"));
  EXPECT_THAT(parsing("a.mtx", banner + "2 2 1\n1 1 1\n2 2 1\n"),
              fails_with("a.mtx:4: the header announces 1 entries"));
  EXPECT_THAT(parsing("a.mtx", banner + "2 2 4000000000000\n1 1 1\n"),
              fails_with("4000000000000 entries, but the file has 1"));
  EXPECT_THAT(parsing("a.mtx", banner + "2 2 1\n1 1 1.5\n", {.type = i32}), fails_with("a.mtx:3: '1.5' is not"));
  EXPECT_THAT(parsing("a.mtx", banner + "2 2 2\n1 1 1\n2 2 300\n", {.type = u8}),
              fails_with("a.mtx:4: 300 is not a value of u8"));
  EXPECT_THAT(parsing("a.mtx", banner + "2 2 1\n1 1 1e300\n", {.type = f32}), fails_with("is not a value of f32"));
  EXPECT_THAT(parsing("a.tns", "1 1 1\n0 1 1\n"), fails_with("a.tns:2: coordinate 0 is out of range"));
  EXPECT_THAT(parsing("a.smtx", "2, 2, 1\n0 1 1\n2\n"), fails_with("a.smtx:3: the columns must be below 2"));
  EXPECT_THAT(parsing("a.json", "{\n\"shape\": [1,]}"), fails_with("a.json:2: it is not JSON"));
  EXPECT_THAT(parsing("a.json", "{}\n{}"), fails_with("a.json:2: it is not JSON: '{}' follows its end"));
  EXPECT_THAT(parsing("a.json", R"({"values": [-Infinity]})"), fails_with("a.json:1: JSON has no NaN or Infinity"));
  EXPECT_THAT(parsing("a.json", R"({"version": 2})"), fails_with("a.json: its version is not 1"));
  EXPECT_THAT(parsing("a.npy", "1 2 3"), fails_with("a.npy: it is not a NumPy array file"));
  EXPECT_THAT(parsing("a.csv", ""), fails_with("a.csv: the name must end in"));
  EXPECT_THAT([&] { read(folder / "none.mtx"); }, fails_with("none.mtx: cannot read it: No such file"));
}

TEST_F(Files, FollowTheOptions) {
  const std::string column = banner + "3 1 2\n2 1 5\n2 1 4\n";
  EXPECT_THAT(parse("a.mtx", column, {.order = 1}).shape(), ElementsAre(3));
  EXPECT_THAT(cells_of(parse("a.mtx", column, {.duplicates = Duplicates::min})), ElementsAre(0, 4, 0));
  EXPECT_EQ(parse("a.mtx", "%%MatrixMarket matrix array real general\n1 1\n7\n", {.order = 0}).item(), 7.0);
  EXPECT_THAT(parsing("a.mtx", column, {.order = 0}), fails_with("shape 3 x 1, but one of order 0 is needed"));
  EXPECT_THAT(parsing("a.mtx", column, {.shape = Shape{3, 2}}), fails_with("not a tensor of shape 3 x 2"));
  EXPECT_EQ(parse("a.tns", "1 9007199254740993\n", {.type = i64}).at({0}).as<std::int64_t>(), 9007199254740993);
}

TEST_F(Files, ReadTensorListsWithAndWithoutHeaders) {
  EXPECT_THAT(parse("a.tns", "# note\n2 1 3 1.5\n").shape(), ElementsAre(2, 1, 3));
  EXPECT_THAT(parse("a.tns", "3\n4 4 4\n2 1 3 1.5\n").shape(), ElementsAre(4, 4, 4));
  EXPECT_THAT(parse("a.tns", "2 1\n4 5\n2 1 1.5\n").shape(), ElementsAre(4, 5));
  EXPECT_THAT(cells_of(parse("a.tns", "2 1\n4 5\n")), ElementsAre(0, 1, 0, 5));
  EXPECT_THAT(parse("a.tns", "", {.shape = Shape{3, 4, 5}}).shape(), ElementsAre(3, 4, 5));
  EXPECT_THAT(parsing("a.tns", ""), fails_with("its shape must be given"));
}

TEST_F(Files, ReadNumPysColumnMajorAndBigEndianArrays) {
  const std::string header = "{'descr': '>i2', 'fortran_order': True, 'shape': (2, 3), }\n";
  const std::string start = "\x93NUMPY\1\0"s + static_cast<char>(header.size()) + '\0' + header;
  EXPECT_THAT(cells_of(parse("a.npy", start + "\0\1\0\2\0\3\0\4\0\5\1\0"s)), ElementsAre(1, 3, 5, 2, 4, 256));
  EXPECT_THAT(parsing("a.npy", start + "\0\1"s), fails_with("announces 6 elements of i16, but 2 bytes follow"));
}

TEST_F(Files, KeepEveryTypeExactly) {
  const Reals cells = {0.1, 0, -1e-310, 0, 100, 0, 1.0 / 3, 0, std::numeric_limits<double>::infinity(), 0, 0, 0};
  for (const Type type : all_types) {
    for (const Format& format : {dense, dcsc}) {
      const Tensor tensor = convert(tensor_of({4, 3}, cells, format), type);
      for (const std::string name : {"a.mtx", "a.mtx.gz", "a.tns", "a.npy", "a.npy.gz", "a.json"}) {
        if (is_complex(type) && name == "a.tns") continue;
        const Tensor back = round_trip(name, tensor, {.type = type});
        ASSERT_EQ(back.shape(), tensor.shape()) << name;
        for (std::int64_t cell = 0; cell < std::ssize(cells); ++cell) {
          EXPECT_TRUE(back.at({cell / 3, cell % 3}).same_as(tensor.at({cell / 3, cell % 3})))
              << name << to_string(type);
        }
      }
    }
  }
}

TEST_F(Files, WriteThroughALinkWhoseTargetIsMissing) {
  std::filesystem::create_symlink("target.npy", folder / "link.npy");
  write(folder / "link.npy", scalar(3.0));
  EXPECT_EQ(read(folder / "target.npy").item(), 3.0);
  std::filesystem::create_symlink("loop.npy", folder / "loop.npy");
  EXPECT_THAT([&] { write(folder / "loop.npy", scalar(3.0)); }, fails_with("symbolic links"));
}

TEST_F(Files, ReadABodyWithNoLineFeed) { EXPECT_EQ(cells_of(parse("a.mtx", banner + "1 2 1\n1 2 5")), (Reals{0, 5})); }

TEST_F(Files, FindTheShapeBelowOtherComments) {
  EXPECT_EQ(parse("a.tns", "\n# Mine\n# tulle shape 5 6\n1 2 3\n").shape(), (Shape{5, 6}));
}

TEST_F(Files, HoldEmptyTensorsOfAnyLength) {
  constexpr std::int64_t vast = 1'000'000'000'000'000;
  for (const Tensor& empty : {Tensor({vast, 0}), Tensor({vast, 0, 3, 3}, bsr(2, 2)), Tensor({vast, 0, 3, 3}, ell),
                              Tensor({vast, 0, 3, 3}, dia)}) {
    for (const char* name : {"a.json", "a.tns", "a.npy"}) {
      const Tensor back = round_trip(name, empty, {.format = empty.format()});
      EXPECT_EQ(back.shape(), empty.shape());
      EXPECT_EQ(back.entry_count(), 0);
    }
  }
}

TEST_F(Files, KeepLayoutsInJson) {
  const Reals cells = {1, 0, 1, 0, 0, 0, 0, 1, 0};
  for (const char* format : {"ell, crdWidth = 8", "sell(2)", "dia", "jagged", "bsr(2, 2), implicitVal = nan",
                             "csr, explicitVal = 1", "map = (i, j) -> (i : batch, j : compressed)"}) {
    const Tensor tensor = tensor_of({3, 3}, cells, format);
    const Tensor back = round_trip("a.json", tensor);
    EXPECT_EQ(back.format(), format);
    EXPECT_TRUE(same_pattern(back.storage(), tensor.storage())) << format;
    EXPECT_EQ(cells_of(back), cells) << format;
  }
  EXPECT_EQ(cells_of(round_trip("a.smtx", tensor_of({3, 3}, cells, csc))), cells);
  for (const char* name : {"a.json", "a.npy", "a.tns", "a.mtx"}) {
    EXPECT_EQ(round_trip(name, scalar(2.5), {.order = 0}).item(), 2.5);
  }
}

TEST_F(Files, ReadLongFilesInPieces) {
  constexpr int count = 150'000;
  std::string text = fmt::format("{}{} 7 {}\n", banner, count, count);
  for (int row = count; row > 0; --row) {
    text += fmt::format("{} {} {}.5\n{}", row, (row % 7) + 1, row, row % 9999 == 0 ? "\n" : "");
  }
  Reals reported;
  const Tensor tensor = parse("a.mtx", text, {.progress = [&](double fraction) { reported.push_back(fraction); }});
  const Tensor back = round_trip("b.mtx", tensor);
  for (int row = 1; row <= count; ++row) ASSERT_EQ(back.values<double>()[row - 1], row + 0.5);
  EXPECT_TRUE(same_pattern(back.storage(), tensor.storage()));
  EXPECT_TRUE(std::ranges::is_sorted(reported) && reported.size() > 2 && reported.back() == 1);
}

TEST_F(Files, RefuseDamagedGzip) {
  write(folder / "a.mtx.gz", tensor_of({1, 2}, {1, 2}, csr));
  std::filesystem::resize_file(folder / "a.mtx.gz", std::filesystem::file_size(folder / "a.mtx.gz") - 5);
  EXPECT_THAT([&] { read(folder / "a.mtx.gz"); }, fails_with("the gzip data is cut short"));
}

TEST_F(Files, LoseNothingWhenWriting) {
  const Tensor kept = tensor_of({1, 2}, {1, 2}, csr);
  write(folder / "a.mtx", kept);
  EXPECT_THAT([&] { write(folder / "a.mtx", Tensor({2, 2}, "csr, implicitVal = 1")); },
              fails_with("cannot hold implicitVal = 1"));
  EXPECT_THAT([&] { write(folder / "a.mtx", Tensor({2, 2, 2})); }, fails_with("order 3"));
  EXPECT_THAT([&] { write(folder / "a.smtx", kept); }, fails_with("would lose the value 2"));
  EXPECT_THAT([&] { write(folder / "a.tns", convert(kept, c64)); }, fails_with("complex"));
  EXPECT_THAT([&] { write(folder / "none" / "a.mtx", kept); }, fails_with("a.mtx: cannot write it"));
  EXPECT_THAT(cells_of(read(folder / "a.mtx")), ElementsAre(1, 2));
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
}

}  // namespace
}  // namespace tulle::tests
