#!/usr/bin/env bash
# Checks the last commit as users get it: as packages, as installed binaries, and as a git dependency.
set -euo pipefail
cd "$(dirname "$0")/.."
url=file://$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$PWD/target}

# Cargo keeps what it unpacked by path and version, so each run reaches the build folder by a new path.
mkdir -p "$CARGO_TARGET_DIR"
ln -s "$CARGO_TARGET_DIR" "$scratch/target"
names=(extensible-macros hookpoint hookpoint-guest hookpoint-agent hookpoint-extensions hookpoint-cli)
packages=("${names[@]/#/--package=}")
version=$(cargo pkgid hookpoint | sed 's/.*[@#]//')
cargo package --locked --target-dir "$scratch/target" "${packages[@]}"
# Otherwise the build of an earlier commit could pass for this one's.
cargo clean --release "${packages[@]}"

cd "$scratch"
mkdir -p home/plugins/p
cat >home/plugins/p/register_callbacks.py <<'PYTHON'
from hookpoint_agent import register_command

register_command(lambda: "a plugin ran", name="probe")
PYTHON
check_binary() {
  [[ $(HOOKPOINT_HOME=home "$1" prompt) == "You are Hookpoint"* ]]
  [[ $(HOOKPOINT_HOME=home "$1" -p /probe) == "a plugin ran" ]]
}

# The packages are not in a registry yet, so each one is unpacked and patched in.
patches=()
for name in "${names[@]}"; do
  mkdir "$name"
  tar -xzf "target/package/$name-$version.crate" -C "$name" --strip-components 1
  [[ $name == hookpoint-cli ]] || patches+=(--config "patch.crates-io.$name.path='$scratch/$name'")
done
cargo install --locked --path hookpoint-cli --root from-packages "${patches[@]}" "$@"
check_binary from-packages/bin/hookpoint

cargo install --locked --git "$url" --root from-git hookpoint-cli "$@"
check_binary from-git/bin/hookpoint

cargo new --vcs none host
cd host
cargo add hookpoint --git "$url"
# The README's first example.
awk '/^```rust$/ { inside = 1; next } inside && /^```/ { exit } inside' "${url#file://}/README.md" >src/main.rs
cargo run
echo "The packages verify, the binary works when installed from them or from git, and so does the git dependency."
