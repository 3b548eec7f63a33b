#!/usr/bin/env bash
# warnings.sh FILE COMPILER FLAGS... passes if FILE compiles, with warnings on the lines that end in
# "// Warns." and on no others.
set -euo pipefail
file=$1
output=$(LC_ALL=C "${@:2}" -std=c++20 -DSPIKEFRONT_HAS_CUDA=0 -Wall -Wextra -fsyntax-only "$file" 2>&1) ||
  { echo "$output"; exit 1; }
diff <(grep -n '// Warns\.$' "$file" | sed "s|:.*||; s|^|$file:|" | sort -u) \
  <(sed -n 's|:[0-9]*: warning: .*||p' <<<"$output" | sort -u) || { echo "$output"; exit 1; }
