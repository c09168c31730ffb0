#include "tests/package/outside.hpp"

namespace tulle::tests {
namespace {

using testing::HasSubstr;

using Fetched = Outside;

// One test, since the build without LLVM reuses nearly all objects of the first.
TEST_F(Fetched, BuildsWithLlvmAndWithout) {
  succeed(R"(mkdir tulle && (cd "$source" && cp -r CMakeLists.txt cmake compiler runtime templates "$OLDPWD/tulle") &&
      cd tulle && git init -q -b main && git add . &&
      git -c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false commit -q -m Tulle)");
  succeed(R"(cmake -S project -B out -DTULLE_URL="file://$PWD/tulle" \
      -DCMAKE_CXX_COMPILER_LAUNCHER="$source/tests/package/reuse_objects.sh;$build")");
  succeed("cmake --build out --target spmv_jit --parallel $(nproc)");
  EXPECT_EQ(succeed("out/spmv_jit"), row_sums);

  succeed("cmake out -DTULLE_WITH_LLVM=OFF -DCMAKE_DISABLE_FIND_PACKAGE_Clang=ON");
  succeed("cmake --build out --target spmv_jit spmv_listed --parallel $(nproc)");
  const std::string tulle = "out/_deps/tulle-build/bin/tulle";
  EXPECT_FALSE(needs_llvm(tulle));
  EXPECT_FALSE(needs_llvm("out/spmv_jit"));
  EXPECT_EQ(succeed("out/spmv_listed"), row_sums);
  EXPECT_THAT(succeed(tulle + " explain 'y(i) = A(i,j) * x(j)' -f A=csr"), HasSubstr("loop order: i, j"));
  EXPECT_THAT(attempt("out/spmv_jit").output, HasSubstr("built without LLVM"));
  EXPECT_THAT(attempt(tulle + " extract project/spmv.cpp -p out --out .").output, HasSubstr("built without LLVM"));
}

}  // namespace
}  // namespace tulle::tests
