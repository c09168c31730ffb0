#!/usr/bin/env bash
# reuse_objects.sh BUILD COMPILER ... -o OBJECT -c SOURCE
# A compiler launcher that saves minutes of a fetched build. A source that BUILD has compiled is only preprocessed,
# which checks its include paths, and gets that object. Any other is compiled.
set -euo pipefail
object=${*: -3:1}
built=$1/${object#_deps/tulle-build/}
shift

[[ -e $built ]] || exec "$@"
"$@" -M
cp "$built" "$object"
