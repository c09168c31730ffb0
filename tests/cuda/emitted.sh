#!/usr/bin/env bash
# Emits CUDA kernels, builds them with nvcc against the runtime alone, and calls one.
# Usage: emitted.sh TULLE NVCC SOURCE_FOLDER RUNTIME_LIBRARY
set -euo pipefail
tulle=$1 nvcc=$2 root=$3 runtime=$4
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
cd "$scratch"

"$tulle" emit 'P(i,k) = A(i,j) * A(j,k); C(i,l) = P(i,k) * B(k,l); y(j) = max[l](C(i,l)) * A(i,j)' \
  -f A=csr,posWidth=32,crdWidth=32 -f P=csr --target cuda --name paths --out .
cat >main.cpp <<'END'
#include <iostream>
#include <tulle/runtime.hpp>
#include "paths.h"
int main() try {
  const double cells[] = {1, 2, 0, 3};
  const tulle::Tensor b = tulle::view({2, 2}, cells);
  const tulle::Tensor y({2});
  paths_kernel()({{"y", y}, {"A", convert(b, tulle::Format("csr, posWidth = 32, crdWidth = 32"))}, {"B", b}});
  std::cout << y.values<double>()[0] << ' ' << y.values<double>()[1];
} catch (const tulle::Error& error) {
  std::cout << error.what();
}
END
"$nvcc" -std=c++20 -arch=sm_80 --Werror all-warnings -I"$root/runtime/include" -I"$root/templates/include" \
  paths.cu main.cpp -Xlinker "$runtime,-rpath,$(dirname "$runtime")" -o paths
# With no GPU it must say so, and not run on the CPU.
if nvidia-smi >/dev/null 2>&1; then expected='^26 133$'; else expected="NVIDIA's driver|find a GPU"; fi
./paths | tee /dev/stderr | grep --extended-regexp "$expected"
