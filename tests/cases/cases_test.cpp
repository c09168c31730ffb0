// Small computations that other sparse libraries once got wrong, with NumPy's answers.
#include <algorithm>
#include <fstream>
#include <regex>

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>
#include <tulle/tulle.hpp>

#include "tests/support/buffers.hpp"
#include "tests/support/cells.hpp"
#include "tests/support/expectations.hpp"

namespace tulle::tests {
namespace {

using nlohmann::json;
using Complex = std::complex<double>;

const json& cases() {
  static const json all = json::parse(std::ifstream(TULLE_TEST_DATA "/cases.json"));
  return all;
}

Complex number(const json& value) {
  return value.is_array() ? Complex(value[0], value[1]) : Complex(value.get<double>());
}
Type type_in(const json& description) { return parse_type(description["dtype"].get<std::string>()); }
Format format_in(const json& description) { return description["format"].get<std::string>(); }

Tensor build_operand(const json& description) {
  const Shape shape = description["shape"];
  std::vector<std::vector<std::int64_t>> coordinates(shape.size());
  std::vector<Complex> values;
  for (const json& entry : description["entries"]) {
    for (std::size_t dimension = 0; dimension < shape.size(); ++dimension) {
      coordinates[dimension].push_back(entry[dimension]);
    }
    values.push_back(number(entry.back()));
  }
  return from_entries(shape, coordinates, buffer_of(values, type_in(description)), format_in(description));
}

Tensor compute(const json& example) {
  Arguments arguments;
  for (const auto& [name, description] : example["tensors"].items()) {
    arguments.push_back({name, build_operand(description)});
  }
  const json& output = example["output"];
  const std::string name = output["name"];
  if (!example["tensors"].contains(name)) {
    arguments.push_back({name, Tensor(output["shape"].get<Shape>(), format_in(output), type_in(output))});
  }
  compile(example["expr"].get<std::string>(), {}, {.target = Target::TULLE_TEST_TARGET})(arguments);
  return std::ranges::find(arguments, name, &Argument::name)->tensor;
}

/// An error without its tensor's name, which `from_entries` does not know, and without any aside in brackets.
std::string cause_in(const std::string& error) {
  return std::regex_replace(error, std::regex(R"(^tensor \w+: | \(.*\))"), "");
}

class Cases : public testing::TestWithParam<std::size_t> {};

TEST_P(Cases, AgreeWithNumPy) {
  const json& example = cases()[GetParam()];
  const json& output = example["output"];
  SCOPED_TRACE(example["expr"].get<std::string>());
  if (output.contains("error")) {
    EXPECT_THAT([&] { compute(example); }, fails_with(cause_in(output["error"])));
    return;
  }
  const Tensor result = compute(example);
  validate(result.storage());
  ASSERT_EQ(result.shape(), output["shape"].get<Shape>());
  EXPECT_EQ(result.type(), type_in(output));
  for (std::int64_t offset = 0; offset < cell_count(result.shape()); ++offset) {
    const std::vector<std::int64_t> cell = coordinates_of(offset, result.shape());
    const json* nested = &output["dense"];
    for (const std::int64_t coordinate : cell) nested = &nested->at(coordinate);
    const Complex expected = number(*nested);
    const Complex actual = result.at(cell).as<Complex>();
    EXPECT_LE(std::abs(actual - expected), 1e-12 * std::abs(expected))
        << actual << " for " << expected << " at " << testing::PrintToString(cell);
  }
}

std::string case_name(const testing::TestParamInfo<std::size_t>& info) {
  std::string name = cases()[info.param]["name"];
  std::ranges::replace(name, '-', '_');
  return name;
}

INSTANTIATE_TEST_SUITE_P(Known, Cases, testing::Range(std::size_t{0}, cases().size()), case_name);

}  // namespace
}  // namespace tulle::tests
