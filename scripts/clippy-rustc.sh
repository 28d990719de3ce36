#!/usr/bin/env bash
# A RUSTC_WORKSPACE_WRAPPER that runs clippy as part of a build.
# `cargo clippy` would check every dependency again, which takes minutes for Temporal's SDK.
# This needs bash, since dash drops variables with a hyphen in their name, such as `CARGO_BIN_EXE_hookpoint-temporal`.
exec clippy-driver "$@" -D warnings
