#!/usr/bin/env bash
# Checks the code for processors other than this x86 one.
# Usage: other_processors.sh CLANG SOURCE_FOLDER
set -euo pipefail
clang=$1 root=$2
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
flags=(-std=c++20 -Wall -Wextra -Werror -I"$root/templates/include")

# Generated code is freestanding, so it needs no AArch64 headers.
for source in "$root"/tests/data/sources/*.txt; do
  "$clang" -x c++ "${flags[@]}" --target=aarch64-linux-gnu -nostdinc -O2 -c "$source" -o "$scratch/arm.o"
done

# Clang turns the AVX-512 builtins into portable LLVM operations, which then run here in narrower registers.
"$clang" -x c++ "${flags[@]}" -march=skylake-avx512 -S -emit-llvm \
  "$root/tests/templates/vectors_test.cpp" -o "$scratch/wide.ll"
grep --quiet 'masked.store.v16f32' "$scratch/wide.ll"
sed --in-place --regexp-extended 's/"(target-cpu|target-features|tune-cpu)"="[^"]*"//g' "$scratch/wide.ll"
"$clang" --driver-mode=g++ -march=native "$scratch/wide.ll" -lgtest_main -lgtest -o "$scratch/wide"
"$scratch/wide"
