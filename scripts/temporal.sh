#!/usr/bin/env bash
# Prints the path of Temporal's command, which has the development server. The first use installs it from conda-forge.
set -euo pipefail
cache=${TEMPORAL_CLI_CACHE:-$(cd "$(dirname "$0")/.." && pwd)/target/tmp/temporal}
mkdir -p "$(dirname "$cache")"
exec 9>"$cache.lock"
flock 9
[[ -x $cache/bin/temporal ]] || micromamba create -qy -p "$cache" -c conda-forge temporalio-cli >&2
echo "$cache/bin/temporal"
