#!/usr/bin/env bash
# Runs the unit and integration tests of the package in this folder, and prints each line of `src` that has a counter,
# as "FILE:LINE hit" or "FILE:LINE missed". The totals go to standard error. Arguments go to `cargo test`. It needs the `llvm-cov` and `llvm-profdata` of
# the compiler on the path, as `toolchains.sh llvm` gives them.
set -euo pipefail
profiles=$(mktemp -d)
trap 'rm -rf "$profiles"' EXIT
# With a target, build scripts and macros are not instrumented.
export CARGO_BUILD_TARGET=$(rustc -vV | sed -n 's/^host: //p') RUSTFLAGS=-Cinstrument-coverage

LLVM_PROFILE_FILE=$profiles/%m-%p.profraw cargo test -q --tests "$@" >&2
objects=$(cargo test -q --tests --no-run --message-format json "$@" | sed -n 's/.*"executable":"\([^"]*\)".*/--object=\1/p')
llvm-profdata merge "$profiles"/*.profraw -o "$profiles/merged"
llvm-cov report --instr-profile "$profiles/merged" $objects --sources "$PWD/src" | tail -n 1 >&2
llvm-cov export --format lcov --instr-profile "$profiles/merged" $objects --sources "$PWD/src" |
  awk -F '[:,]' -v root="$PWD/" '
    $1 == "SF" { file = substr($0, 4 + length(root)) }
    $1 == "DA" { print file ":" $2, ($3 > 0 ? "hit" : "missed") }'
