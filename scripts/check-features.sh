#!/usr/bin/env bash
# Lints the framework under each feature alone, and compiles `tests/signatures` under each and under all of them.
set -euo pipefail
cd "$(dirname "$0")/.."
features=$(sed -n '/^\[features\]/,/^\[dependencies\]/s/^\([a-z-]*\) = .*/hookpoint\/\1/p' framework/Cargo.toml)

for chosen in "" $features "$(paste -sd, <<<"$features")"; do
  echo "features: ${chosen:-none}"
  cargo clippy -q --locked -p hookpoint --features "$chosen" -- -D warnings
  # Not Clippy, which does not see what the macros do to a function.
  cargo check -q --locked -p hookpoint-signature-tests --features "$chosen"
done
