// Other projects' test files, from the folder that TULLE_DATA names.
#include <complex>
#include <cstdlib>
#include <fstream>

#include <nlohmann/json.hpp>

#include "tests/runtime/expectations.hpp"

namespace tulle::tests {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;
using Complex = std::complex<double>;

class PublicFiles : public testing::Test {
 protected:
  void SetUp() override {
    const char* data = std::getenv("TULLE_DATA");
    if (data == nullptr) GTEST_SKIP() << "TULLE_DATA is not set";
    folder = fs::path(data) / "files";
  }

  fs::path folder;
};

void expect_total(const Json& expected, Complex total, double magnitude) {
  if (expected.is_null()) return;
  const Complex wanted = expected.is_array() ? Complex(expected[0], expected[1]) : Complex(expected.get<double>());
  EXPECT_LE(std::abs(total - wanted), 1e-12 * magnitude);
}

void expect_as_scipy_reads(const Tensor& tensor, const Json& expected) {
  const Entries entries = unpack(tensor.storage());
  std::int64_t nonzeros = 0;
  Complex sum;
  Complex checksum;
  double magnitude = 0;
  for (std::int64_t entry = 0; entry < entries.values.size(); ++entry) {
    const auto value = entries.values[entry].as<Complex>();
    const std::int64_t i = entries.coordinates[0].integer(entry);
    const std::int64_t j = tensor.order() > 1 ? entries.coordinates[1].integer(entry) : 0;
    nonzeros += value != 0.0 ? 1 : 0;
    sum += value;
    checksum += value * static_cast<double>(1 + (((7 * i) + (13 * j)) % 31));
    magnitude += std::abs(value);
  }
  EXPECT_EQ(Json(tensor.shape()), expected["shape"]);
  EXPECT_EQ(nonzeros, expected["nnz"]);
  expect_total(expected["sum"], sum, magnitude);
  expect_total(expected["checksum"], checksum, magnitude);
}

TEST_F(PublicFiles, ValidOnesReadAsInSciPy) {
  const Json expected = Json::parse(std::ifstream(folder / "expected.json"))["files"];
  std::size_t compared = 0;
  for (const fs::path& path : fs::directory_iterator(folder / "valid")) {
    SCOPED_TRACE(path);
    const Tensor tensor = read(path);
    EXPECT_NO_THROW(validate(tensor.storage()));
    if (!expected.contains(path.filename())) continue;
    expect_as_scipy_reads(tensor, expected[path.filename()]);
    ++compared;
  }
  EXPECT_EQ(compared, expected.size());
}

TEST_F(PublicFiles, InvalidOnesAreRefusedWithTheirLine) {
  for (const char* kind : {"invalid", "either"}) {
    for (const fs::path& path : fs::directory_iterator(folder / kind)) {
      const std::string place = path.filename().string() + ":[1-9][0-9]*: ";
      EXPECT_THAT(refusal_of([&] { read(path); }), testing::ContainsRegex(place)) << path;
    }
  }
}

}  // namespace
}  // namespace tulle::tests
