#include "tests/package/outside.hpp"

namespace tulle::tests {
namespace {

using testing::HasSubstr;

class Installed : public Outside {
 protected:
  /// Moves it afterwards, so that no path of the installation can be relied on.
  void install(std::string_view options = "") const {
    succeed(fmt::format(R"(cmake --install "$build" --prefix "$PWD/first" {} && mv first 'the prefix')", options));
  }
  static constexpr const char* configure = R"(cmake -S project -B out -DCMAKE_PREFIX_PATH="$PWD/the prefix")";
};

TEST_F(Installed, ServesOneSourceByJitAndAfterExtraction) {
  install();
  succeed(configure);
  succeed("cmake --build out --parallel 1");
  for (const char* program : {"out/spmv_jit", "out/spmv_extracted", "out/spmv_listed"}) {
    EXPECT_EQ(succeed(program), row_sums) << program;
  }
  EXPECT_TRUE(needs_llvm("out/spmv_jit"));
  EXPECT_FALSE(needs_llvm("out/spmv_extracted"));
  EXPECT_FALSE(needs_llvm("out/spmv_listed"));
  EXPECT_THAT(succeed("cmake --build out"), HasSubstr("no work to do"));

  succeed("sed -i 's/x(j)/x(j) + 1/' project/spmv.cpp project/kernels.json");
  succeed("cmake --build out --parallel 1 --target spmv_extracted spmv_listed");
  EXPECT_EQ(succeed("out/spmv_extracted"), "6\n12\n12\n17\n4\n");
  EXPECT_EQ(succeed("out/spmv_listed"), "6\n12\n12\n17\n4\n");

  succeed("touch 'the prefix/include/tulle/view.hpp'");
  EXPECT_THAT(succeed("ninja -C out -n"), HasSubstr("Emitting Tulle kernels for spmv_extracted"));
}

TEST_F(Installed, ServesACProgramThroughPkgConfig) {
  install();
  succeed(R"sh(mv 'the prefix' usr && export PKG_CONFIG_PATH=$(dirname $(find "$PWD/usr" -name tulle-compiler.pc)) &&
      cc -std=c99 -pedantic -Wall -Werror "$source/examples/paddle_products.c" -o paddle \
        $(pkg-config --cflags --libs tulle-compiler) -Wl,-rpath,$(pkg-config --variable=libdir tulle-compiler))sh");
  EXPECT_EQ(succeed("./paddle"),
            "CSR @ dense: right\nCOO @ dense: right\nCSR @ CSR: right\nCOO @ COO: right\nmasked_matmul: right\n");
}

TEST_F(Installed, HasARuntimeComponentThatStandsAlone) {
  install("--component runtime");
  EXPECT_THAT(attempt(configure).output, HasSubstr("has no component compiler"));
  succeed(R"sh("$build/bin/tulle" emit --manifest project/kernels.json --out project &&
      sed -i -e 's/ compiler)/)/' -e '/^# Compiles its kernel/,$d' project/CMakeLists.txt &&
      echo 'add_executable(spmv spmv.c kernels.cpp)
            target_link_libraries(spmv tulle::runtime)' >> project/CMakeLists.txt)sh");
  succeed(configure);
  EXPECT_EQ(succeed("cmake --build out > log && out/spmv"), row_sums);
}

TEST_F(Installed, IsPackagedByCPack) {
  succeed(R"(cpack --config "$build/CPackConfig.cmake" -B "$PWD" && tar -xzf tulle-*.tar.gz --strip-components 1)");
  EXPECT_THAT(succeed("bin/tulle run 's = A(i,j)' -i A=roads.mtx"), HasSubstr("s = 46"));
  EXPECT_THAT(succeed("dpkg-deb --field tulle_*.deb Depends"),
              testing::ContainsRegex("libclang-common-[0-9]+-dev.*libllvm"));
  EXPECT_THAT(succeed("dpkg-deb --contents tulle_*.deb"), HasSubstr("cmake/tulle/tulle-config.cmake"));
}

}  // namespace
}  // namespace tulle::tests
