// The buffers that MLIR, PyTorch and SciPy produce.
#include <fstream>

#include <nlohmann/json.hpp>

#include "tests/runtime/expectations.hpp"
#include "tests/support/scratch_folder.hpp"

namespace tulle::tests {
namespace {

using Json = nlohmann::json;

class Layouts : public testing::Test {
 protected:
  static Tensor packed(const Json& layout) {
    const Shape shape = layout["shape"];
    std::vector<Integers> coordinates(shape.size());
    Reals values;
    // Backwards, so that they need sorting.
    for (auto entry = layout["entries"].rbegin(); entry != layout["entries"].rend(); ++entry) {
      for (std::size_t dimension = 0; dimension < shape.size(); ++dimension) {
        coordinates[dimension].push_back((*entry)[dimension]);
      }
      values.push_back(entry->back());
    }
    return from_entries(shape, coordinates, values, layout["encoding"].get<std::string>());
  }

  const Json layouts = Json::parse(std::ifstream(TULLE_TEST_DATA "/layouts.json"));
  ScratchFolder folder;
};

TEST_F(Layouts, ArePackedExactly) {
  ASSERT_FALSE(layouts.empty());
  for (const Json& layout : layouts) {
    SCOPED_TRACE(layout["name"].dump());
    const Tensor tensor = packed(layout);
    write(folder / "packed.json", tensor);
    const Json stored = Json::parse(std::ifstream(folder / "packed.json"));
    EXPECT_EQ(stored["levels"], layout["levels"]);
    EXPECT_EQ(stored["values"], tensor.format().explicit_value() ? Json::array() : layout["values"]);
    EXPECT_EQ(Format(stored["encoding"].get<std::string>()), Format(layout["encoding"].get<std::string>()));
  }
}

TEST_F(Layouts, AreViewedAsTheirEntries) {
  for (const Json& layout : layouts) {
    SCOPED_TRACE(layout["name"].dump());
    std::ofstream(folder / "layout.json") << layout;
    const Tensor tensor = read(folder / "layout.json");
    Nonzeros expected;
    for (const Json& entry : layout["entries"]) expected[Integers(entry.begin(), entry.end() - 1)] = entry.back();
    EXPECT_EQ(nonzeros_of(tensor), expected);
    for (const auto& [cell, value] : expected) EXPECT_EQ(tensor.at(cell), value);
    EXPECT_TRUE(same_pattern(tensor.storage(), packed(layout).storage()));
  }
}

}  // namespace
}  // namespace tulle::tests
