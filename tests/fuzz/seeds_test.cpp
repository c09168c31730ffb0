#include <filesystem>

#include <gtest/gtest.h>

#include "tests/fuzz/targets.hpp"
#include "tests/support/files.hpp"

namespace tulle::fuzz {
namespace {

namespace fs = std::filesystem;

// A seed that is refused would start the search outside the grammar.
TEST(Fuzz, TargetsAcceptTheirSeedsAndRefuseNonsense) {
  for (const fs::path& folder : fs::directory_iterator(TULLE_SEEDS)) {
    const std::string target = folder.filename();
    for (const fs::path& seed : fs::directory_iterator(folder)) {
      EXPECT_TRUE(accepts(target, tests::contents_of(seed))) << seed;
    }
    EXPECT_FALSE(accepts(target, "?")) << target;
  }
}

}  // namespace
}  // namespace tulle::fuzz
