"""What many points and extension files cost: build time, binary size and the first call."""

import statistics

import generated_crate
from common import table, verdict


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


def measure(count: int, extensible: bool) -> list[float]:
    generated_crate.create(source(count, extensible), [])
    generated_crate.extend_each(count)

    debug, release = generated_crate.cpu_seconds("build"), generated_crate.cpu_seconds("build", "--release")
    first_call = statistics.median(int(generated_crate.run_binary()) for _ in range(21))
    return [debug, release, generated_crate.BINARY.stat().st_size / 1024, first_call / 1000]


def main() -> None:
    figures = {(count, on): measure(count, on) for count in (100, 1000) for on in (False, True)}
    rows = []
    for at, label in enumerate(
        ["debug build, CPU s", "release build, CPU s", "stripped binary, KiB", "first call, µs"]
    ):
        small, large = (figures[count, True][at] - figures[count, False][at] for count in (100, 1000))
        cells = [f"{figure[at]:,.1f}" for figure in figures.values()]
        rows.append([label, *cells, f"{large / small:.1f}", verdict("10.5", large / small <= 10.5)])
    table(["", "100 plain", "100 points", "1,000 plain", "1,000 points", "Growth of the added cost", "At most"], rows)
