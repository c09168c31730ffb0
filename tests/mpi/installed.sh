#!/usr/bin/env bash
# installed.sh SOURCE BUILD MPIEXEC: builds and runs examples/mpi against an installation that has been moved.
set -euo pipefail
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"

cmake --install "$2" --prefix "$folder/first" >/dev/null
mv first prefix
cmake -G Ninja -S "$1/examples/mpi" -B out -DCMAKE_PREFIX_PATH="$folder/prefix"
cmake --build out
"$3" -n 2 out/stencil_solver 6

[[ $(ldd prefix/lib*/libtulle_{runtime,compiler}.so prefix/bin/tulle) != *libmpi* ]]
