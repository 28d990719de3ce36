#!/usr/bin/env bash
# Runs the framework on the oldest Rust, on Windows under Wine, on wasm32 and in unusual Linux builds, and checks it for
# MSVC and macOS. With arguments, it does only those parts: old, windows, wasm, linux, msvc, macos.
set -euo pipefail
cd "$(dirname "$0")/.."
target=${CARGO_TARGET_DIR:-target}
portable=hookpoint/async-around,hookpoint/schemas,hookpoint/tracing
# Every build for Windows has the same packages and features, so that Luau is compiled once.
for_windows=(-q --locked -p hookpoint -p hookpoint-dispatch-tests -p hookpoint-examples --features "$portable")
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
  cross windows test "${for_windows[@]}"
  check_shop_under_wine
}

# The example runs with its plugin, from a folder with a space and an accent in its name.
check_shop_under_wine() (
  folder=$(mktemp -d --suffix=' café')
  trap 'rm -rf "$folder"' EXIT
  cross windows build "${for_windows[@]}" --example shop
  cp -r "$target/cross/x86_64-pc-windows-gnu/debug/examples/shop.exe" examples/shop/user "$folder"
  shop() { cross wine env -C "$folder" wine shop.exe "$@" 2>&1; }
  grep 'the teapot is sold out' <<<"$(shop user)"

  # A project's plugin runs once it is trusted.
  mkdir "$folder/.shop"
  cp -r examples/shop/user/plugins "$folder/.shop"
  digest=$(shop nobody plugins list | awk '$1 == "stock" { print $4 }')
  shop nobody plugins trust stock --digest "$digest"
  grep 'the teapot is sold out' <<<"$(shop nobody)"

  # Wine cannot make a link, but it shows one of Unix's to a folder as a reparse point.
  ln -s "$folder/user" "$folder/.shop/plugins/stock/link"
  grep 'cannot have symlinks' <<<"$(shop nobody)"
)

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

# Luau is C++, for which there is no compiler for these two here.
check_only() {
  cross "$1" check "${program[@]}"
  cross "$1" check -q --locked -p hookpoint -p hookpoint-signature-tests --features $portable,hookpoint/clap,hookpoint/wasm
}
check_msvc() { check_only msvc; }
check_macos() { check_only macos; }

(($#)) || set -- old windows wasm linux msvc macos
for part; do
  echo "platform: $part (at $SECONDS s)"
  "check_$part"
done
