#!/usr/bin/env bash
# usage: build-guest.sh PACKAGE    Builds a guest crate of this workspace as a module, and prints the module's path.
set -euo pipefail
cd "$(dirname "$0")/.."
target=$(realpath -m "${CARGO_TARGET_DIR:-target}/guests")
# These are the settings that `plugins new --rust` writes.
CARGO_TARGET_DIR=$target CARGO_PROFILE_RELEASE_LTO=true CARGO_PROFILE_RELEASE_STRIP=true \
  scripts/toolchains.sh wasm build -q --locked --release -p "$1"
echo "$target/wasm32-unknown-unknown/release/${1//-/_}.wasm"
