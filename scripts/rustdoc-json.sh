#!/bin/sh
# Runs rustdoc with JSON output.
# That output is unstable, and setting RUSTC_BOOTSTRAP for all of cargo would rebuild every dependency.
RUSTC_BOOTSTRAP=1 exec rustdoc "$@" -Z unstable-options --output-format json
