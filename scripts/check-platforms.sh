#!/usr/bin/env bash
# Runs the framework on the oldest Rust, on Windows under Wine, on wasm32 and in unusual Linux builds, and checks it for
# MSVC and macOS. With arguments, it does only those parts: old, windows, wasm, linux, msvc, macos.
set -euo pipefail
cd "$(dirname "$0")/.."
target=${CARGO_TARGET_DIR:-target}
portable=hookpoint/async-around,hookpoint/schemas,hookpoint/tracing
program=(-q --locked -p platform-check)

# Each compiler has a folder of its own, so that neither makes the other rebuild.
old() { CARGO_TARGET_DIR=$target/old scripts/toolchains.sh old "$@"; }
cross() { CARGO_TARGET_DIR=$target/cross scripts/toolchains.sh "$@"; }

check_old() {
  old check -q --locked -p hookpoint --all-features
  old test -q --locked -p hookpoint -p hookpoint-dispatch-tests -p hookpoint-signature-tests -p platform-check \
    --features $portable
}

check_windows() {
  cross windows run "${program[@]}"
  cross windows test -q --locked -p hookpoint -p hookpoint-dispatch-tests --features $portable
}

check_wasm() {
  export CARGO_TARGET_WASM32_UNKNOWN_UNKNOWN_RUNNER="node $PWD/tests/platforms/run-wasm.mjs"
  cross wasm run "${program[@]}"
  cross wasm run "${program[@]}" --features dynamic
  cross wasm run "${program[@]}" --release --config 'profile.release.lto="fat"'
}

check_linux() {
  cargo run "${program[@]}" --release --config 'profile.release.lto="fat"' --config 'profile.release.codegen-units=1'
  cargo run "${program[@]}" --config 'profile.dev.panic="abort"'
  cargo run -q --locked -p hookpoint --features luau --example abort_host --config 'profile.dev.panic="abort"'
  # The default linker is LLD.
  for linker in bfd gold; do
    cargo rustc "${program[@]}" -- -Clinker-features=-lld -Clink-arg=-fuse-ld=$linker
    "$target/debug/platform-check"
  done
}

check_only() {
  cross "$1" check "${program[@]}"
  cross "$1" check -q --locked -p hookpoint -p hookpoint-signature-tests --features $portable
}
check_msvc() { check_only msvc; }
check_macos() { check_only macos; }

(($#)) || set -- old windows wasm linux msvc macos
for part; do
  echo "platform: $part (at $SECONDS s)"
  "check_$part"
done
