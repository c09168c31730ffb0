#!/usr/bin/env bash
# Checks the code for processors other than this x86 one.
# Usage: other_processors.sh CLANG SOURCE_FOLDER
set -euo pipefail
clang=$1 root=$2
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
flags=(-std=c++20 -Wall -Wextra -Wno-missing-field-initializers -Werror -I"$root/templates/include")

# Generated code is freestanding, so it needs no AArch64 headers.
for source in "$root"/tests/data/sources/*.txt; do
  "$clang" -x c++ "${flags[@]}" --target=aarch64-linux-gnu -nostdinc -O2 -c "$source" -o "$scratch/arm.o"
done
for header in fiber_set unite; do
  "$clang" -x c++ "${flags[@]}" --target=aarch64-linux-gnu -nostdinc -fsyntax-only - <<<"#include <tulle/kernel/$header.hpp>"
done

sets=$root/tests/templates/sets_test.cpp
"$clang" -x c++ "${flags[@]}" -march=znver5 -fsyntax-only "$sets"
"$clang" --driver-mode=g++ "${flags[@]}" -march=haswell "$sets" -lgtest_main -lgtest -o "$scratch/avx2"
if grep --quiet --word-regexp avx2 /proc/cpuinfo; then "$scratch/avx2"; fi
if grep --quiet avx512_vp2intersect /proc/cpuinfo; then
  "$clang" --driver-mode=g++ "${flags[@]}" -march=native "$sets" -lgtest_main -lgtest -o "$scratch/intersecting"
  "$scratch/intersecting"
fi

# Clang turns these AVX-512 builtins into portable LLVM operations, which then run here in narrower registers.
"$clang" -x c++ "${flags[@]}" -march=skylake-avx512 -S -emit-llvm \
  "$root/tests/templates/vectors_test.cpp" -o "$scratch/wide.ll"
grep --quiet 'masked.store.v16f32' "$scratch/wide.ll"
sed --in-place --regexp-extended 's/"(target-cpu|target-features|tune-cpu)"="[^"]*"//g' "$scratch/wide.ll"
"$clang" --driver-mode=g++ -march=native "$scratch/wide.ll" -lgtest_main -lgtest -o "$scratch/wide"
"$scratch/wide"
