"""What many points and extension files cost: build time, binary size and the first call."""

import resource
import shutil
import statistics
from pathlib import Path

from common import ROOT, WORK, run, table, verdict


def source(count: int, extensible: bool) -> str:
    """Each function has an argument type of its own, so that no two points share generated code."""
    attribute = "#[hookpoint::extensible]" if extensible else ""
    items = "".join(
        f"pub struct T{i}(u64);\n{attribute} #[inline(never)] fn f{i}(x: u64, t: &T{i}) -> u64 {{ x * 3 + t.0 + {i} }}\n"
        for i in range(count)
    )
    calls = "".join(f"sum += f{i}(black_box(1), &T{i}(black_box(0)));\n" for i in range(1, count))
    expected = sum((6 if extensible else 3) + i for i in range(count))
    tree = 'hookpoint::extensions!("_functions");' if extensible else ""
    return f"""use std::hint::black_box;
        {items} {tree}
        fn main() {{
            let began = std::time::Instant::now();
            let mut sum = f0(black_box(1), &T0(black_box(0)));
            let first = began.elapsed();
            {calls}
            assert_eq!(sum, {expected});
            println!("{{}}", first.as_nanos());
        }}"""


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def build_seconds(crate: Path, *options: str) -> float:
    """CPU time to build the crate itself, once its dependencies are built."""

    def build() -> float:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        run(
            "cargo",
            "build",
            "-q",
            *options,
            cwd=crate,
            CARGO_TARGET_DIR=str(WORK / "scale-target"),
            CARGO_INCREMENTAL="0",
        )
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

    main = crate / "src/main.rs"
    whole = main.read_text()
    main.write_text("fn main() {}")
    build()
    main.write_text(whole)
    return build()


def measure(count: int, extensible: bool) -> list[float]:
    crate = WORK / "scale"
    shutil.rmtree(crate, ignore_errors=True)
    manifest = "[package]\nname = 'scale'\nedition = '2024'\n[workspace]\n[profile.release]\nstrip = true\n"
    write(crate / "Cargo.toml", f"{manifest}[dependencies]\nhookpoint.path = '{ROOT}/framework'\n")
    shutil.copy(ROOT / "Cargo.lock", crate)
    write(crate / "build.rs", 'fn main() { println!("cargo::rerun-if-changed=_functions"); }')
    write(crate / "src/main.rs", source(count, extensible))
    for i in range(count):
        write(
            crate / f"_functions/scale/f{i}/start/_10_add.rs", "#[hookpoint::extension] fn add(x: &mut u64) { *x += 1 }"
        )

    debug, release = build_seconds(crate), build_seconds(crate, "--release")
    binary = WORK / "scale-target/release/scale"
    return [debug, release, binary.stat().st_size / 1024, statistics.median(int(run(binary)) for _ in range(21)) / 1000]


def main() -> None:
    figures = {(count, on): measure(count, on) for count in (100, 1000) for on in (False, True)}
    rows = []
    for at, label in enumerate(
        ["debug build, CPU s", "release build, CPU s", "stripped binary, KiB", "first call, µs"]
    ):
        small, large = (figures[count, True][at] - figures[count, False][at] for count in (100, 1000))
        cells = [f"{figure[at]:,.1f}" for figure in figures.values()]
        rows.append([label, *cells, f"{large / small:.1f}", verdict("linear", large / small <= 13)])
    table(["", "100 plain", "100 points", "1,000 plain", "1,000 points", "Growth of the added cost", "At most"], rows)
