#!/usr/bin/env bash
# Checks the agent's example plugins as their author would: against the SDK that the binary writes, with no host.
# Its argument is the `hookpoint` binary. It needs `mypy` and `pytest` on the PATH.
set -euo pipefail
cd "$(dirname "$0")/.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

HOOKPOINT_HOME=$scratch/home "$1" plugins sdk "$scratch/sdk"
export MYPYPATH=$scratch/sdk PYTHONPATH=$scratch/sdk PYTHONDONTWRITEBYTECODE=1
mypy=(mypy --strict --cache-dir "$scratch/cache")

"${mypy[@]}" -p hookpoint -p hookpoint_agent
# One by one, since plugins share file names.
git ls-files -z 'examples/agent-plugins/*.py' ':!examples/agent-plugins/*/tests/*' | xargs -0 -n 1 "${mypy[@]}"
HOOKPOINT_HOME=$scratch/home "$1" plugins new typed Agent::call_model/end | xargs "${mypy[@]}"

sed 's/turn\["text"\]/turn["txet"]/' examples/agent-plugins/long_answers/_functions/*/*/*/*/*.py >"$scratch/misspelt.py"
if "${mypy[@]}" "$scratch/misspelt.py" >"$scratch/said" || ! grep 'has no key "txet"' "$scratch/said"; then
  echo "mypy should have refused the misspelt field" >&2
  exit 1
fi

pytest -q -p no:cacheprovider examples/agent-plugins
