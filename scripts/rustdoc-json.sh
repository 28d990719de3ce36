#!/bin/sh
# rustdoc, writing JSON. That is unstable, and to allow it for all of cargo would rebuild every dependency.
RUSTC_BOOTSTRAP=1 exec rustdoc "$@" -Z unstable-options --output-format json
