#!/usr/bin/env bash
# Checks the last commit as users get it: as packages, as an installed binary, and as a git dependency.
set -euo pipefail
cd "$(dirname "$0")/.."
url=file://$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$PWD/target}

# Cargo keeps what it unpacked by path and version, so each run reaches the build folder by a new path.
mkdir -p "$CARGO_TARGET_DIR"
ln -s "$CARGO_TARGET_DIR" "$scratch/target"
packages=(-p extensible-macros -p hookpoint -p hookpoint-agent -p hookpoint-extensions -p hookpoint-cli)
cargo package --locked --target-dir "$scratch/target" "${packages[@]}"
# Otherwise the build of an earlier commit could pass for this one's.
cargo clean --release "${packages[@]}"

cd "$scratch"
cargo install --locked --git "$url" --root . hookpoint-cli "$@"
mkdir -p home/plugins/p
cat >home/plugins/p/register_callbacks.py <<'PYTHON'
from hookpoint_agent import register_command

register_command(lambda: "a plugin ran", name="probe")
PYTHON
[[ $(HOOKPOINT_HOME=home bin/hookpoint prompt) == "You are Hookpoint"* ]]
[[ $(HOOKPOINT_HOME=home bin/hookpoint -p /probe) == "a plugin ran" ]]

cargo new --vcs none host
cd host
cargo add hookpoint --git "$url"
# The README's first example.
awk '/^```rust$/ { inside = 1; next } inside && /^```/ { exit } inside' "${url#file://}/README.md" >src/main.rs
cargo run
echo "The packages verify, the installed binary works, and so does the git dependency."
