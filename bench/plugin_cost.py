"""What plugins cost: a call, start-up, and large values."""

import os
import sys
import tempfile

from common import ROOT, TARGET, WORK, run, table, verdict

CASES = ["python", "luau", "wasm", "bytes", "prompt", "prompt-edit"]

EXTISM = WORK / "extism"


def build_extism() -> None:
    toolchains, peer = ROOT / "scripts/toolchains.sh", ROOT / "bench/peers/extism"
    # The guest gets the settings that ours has.
    guest = {"CARGO_PROFILE_RELEASE_LTO": "true", "CARGO_PROFILE_RELEASE_STRIP": "true"}
    options = ["build", "-q", "--release", "--target-dir"]
    run(toolchains, "wasm", *options, EXTISM / "guest", "-p", "extism-guest", cwd=peer, **guest)
    run(toolchains, "llvm", "cargo", *options, EXTISM, "-p", "extism-host", cwd=peer)


def main() -> None:
    run("cargo", "build", "-q", "--release", "-p", "hookpoint-bench", "--features", "plugins", "--bin", "plugins")
    # Put the real interpreter first on the PATH, since a version manager's shim would dominate the start-up time.
    path = os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]
    module = run(ROOT / "scripts/build-guest.sh", "bench-guest").strip()
    build_extism()
    with tempfile.TemporaryDirectory() as folder:
        outputs = [run(TARGET / "release/plugins", folder, case, PATH=path, BENCH_MODULE=module) for case in CASES]
        peers_module = EXTISM / "guest/wasm32-unknown-unknown/release/extism_guest.wasm"
        lines = "".join([*outputs, run(EXTISM / "release/extism-host", folder, peers_module)]).splitlines()
    measured = {name: float(amount) for name, amount in map(str.split, lines)}
    measured["pluggy"] = float(run(sys.executable, ROOT / "bench/peers/pluggy_calls.py").split()[1]) / 1000

    def row(label: str, ours: str, beside: str, peer: str, most: float = 0) -> list[str]:
        ratio = measured[ours] / measured[peer]
        target = verdict(f"{most:g}", ratio <= most) if most else ""
        return [label, figure(measured[ours]), beside, figure(measured[peer]), f"{ratio:.3g}", target]

    table(
        ["Case", "µs", "Beside", "µs", "Ratio", "At most"],
        [
            row("a Python extension", "python", "a JSON line to a live `python3` and back", "bare-line", 1.8),
            row("a Luau extension", "luau", "the Python one", "python", 1 / 25),
            row("the same", "luau", "a bare `mlua` call that passes a number", "mlua", 4),
            row("the same", "luau", "a bare `mlua` call that passes a table of arguments", "mlua-table"),
            row("one in Luau at start and one at end", "luau-pair", "pluggy's 1+1", "pluggy", 0.7),
            row("a Luau guard beside a 1 MB argument", "guard-large", "beside an empty one", "guard-small", 1.2),
            row("Luau reads the length of a 7 MB `&[u8]`", "bytes", "copying it", "bytes-copy", 10),
            row("Luau reads a prompt with 14 strings of 5 MB", "prompt", "copying it", "prompt-copy", 10),
            row("Luau changes one number in that prompt", "prompt-edit", "copying it", "prompt-edit-copy"),
            row("ten `async def` calls at once, of 20 ms each", "sleep-10", "one", "sleep-1", 1.5),
            row("loading no plugins", "load-0", "starting `python3`", "python-start"),
            row("loading 1 Python plugin", "load-1", "starting `python3`", "python-start"),
            row("loading 20", "load-20", "starting `python3`", "python-start"),
            row("loading 20 Luau plugins", "luau-load-20", "starting `python3`", "python-start", 1),
            row("a WebAssembly extension", "wasm", "Extism, with the host's JSON", "extism", 1),
            row("the same", "wasm", "the Luau one", "luau", 2),
            row("loading a module, and its first call", "wasm-load", "Extism with no cache", "extism-load", 1 / 25),
            row("the same", "wasm-load", "Extism with a warm cache", "extism-load-warm", 2),
            row("its guard beside a 1 MB argument", "wasm-guard-large", "beside an empty one", "wasm-guard-small", 1.2),
            row("it replaces a word in 100 kB of text", "wasm-text", "Extism", "extism-text"),
            row("the same", "wasm-text", "native Rust", "native-text"),
        ],
    )
    table(
        ["Case", "Peak MB added", "Beside", "MB", "Ratio", "At most"],
        [
            row("Luau reads the length of a 7 MB `&[u8]`", "bytes-memory", "its size", "bytes-size", 3),
            row("Luau reads a prompt with 14 strings of 5 MB", "prompt-memory", "its size", "prompt-size", 3),
            row("Luau changes one number in that prompt", "prompt-edit-memory", "its size", "prompt-edit-size"),
        ],
    )


def figure(amount: float) -> str:
    return f"{amount:,.0f}" if amount >= 10 else f"{amount:.2f}"
