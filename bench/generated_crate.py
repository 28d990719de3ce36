"""Writing a crate, and measuring what it takes to build."""

import resource
import shutil
from pathlib import Path

from common import ROOT, WORK, run

CRATE = WORK / "generated"
TARGET = WORK / "generated-target"
BINARY = TARGET / "release/generated"


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def create(source: str, features: list[str]) -> None:
    """The crate depends on `tracing`, and on `hookpoint` with these features."""
    shutil.rmtree(CRATE, ignore_errors=True)
    manifest = "[package]\nname = 'generated'\nedition = '2024'\n[workspace]\n[profile.release]\nstrip = true\n"
    hookpoint = f"hookpoint = {{ path = '{ROOT}/framework', features = {features} }}"
    write(CRATE / "Cargo.toml", f"{manifest}[dependencies]\ntracing = '0.1'\n{hookpoint}\n")
    shutil.copy(ROOT / "Cargo.lock", CRATE)
    write(CRATE / "build.rs", 'fn main() { println!("cargo::rerun-if-changed=_functions"); }')
    write(CRATE / "_functions/.keep", "")
    write(CRATE / "src/main.rs", source)


def extend_each(count: int) -> None:
    """Gives each of the points `f0`, `f1` and so on a file that adds 1 to its argument `x`."""
    for i in range(count):
        file = CRATE / f"_functions/generated/f{i}/start/_10_add.rs"
        write(file, "#[hookpoint::extension] fn add(x: &mut u64) { *x += 1 }")


def cpu_seconds(*command: str) -> float:
    """The CPU time that a cargo command takes for the crate itself, once its dependencies are built."""

    def build(source: str) -> float:
        main.write_text(source)
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        run("cargo", *command, "-q", cwd=CRATE, CARGO_TARGET_DIR=str(TARGET), CARGO_INCREMENTAL="0")
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

    main = CRATE / "src/main.rs"
    whole = main.read_text()
    build("fn main() {}")
    return build(whole)


def run_binary() -> str:
    """Fails unless the release binary's own assertions hold."""
    return run(BINARY)
