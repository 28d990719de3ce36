"""What one point adds to a build, beside `tracing::instrument`."""

import generated_crate
from common import table, verdict

COUNT = 100
SAMPLES = 3
MEASURES = ["`cargo check`, ms", "debug build, ms", "release build, ms", "stripped binary, kB"]


def source(attribute: str) -> str:
    """Every other function is async. Each has an argument type of its own, so that no two share generated code."""
    items, calls = "", ""
    for i in range(COUNT):
        keyword, wrapper = ("async", "ready") if i % 2 else ("", "black_box")
        items += f"#[derive(Debug)] pub struct T{i}(u64);\n{attribute} #[inline(never)]\n"
        items += f"{keyword} fn f{i}(x: u64, t: &T{i}) -> u64 {{ x * 3 + t.0 + {i} }}\n"
        calls += f"sum += {wrapper}(f{i}(black_box(1), &T{i}(black_box(0))));\n"
    return f"""use std::hint::black_box;
        use std::task::{{Context, Poll, Waker}};
        {items}
        #[inline(never)]
        fn ready(future: impl Future<Output = u64>) -> u64 {{
            let poll = std::pin::pin!(future).poll(&mut Context::from_waker(Waker::noop()));
            if let Poll::Ready(result) = poll {{ result }} else {{ 0 }}
        }}
        fn main() {{
            let mut sum = 0;
            {calls}
            assert_eq!(sum, {sum(3 + i for i in range(COUNT))});
        }}"""


def measure(attribute: str, *features: str) -> list[float]:
    generated_crate.create(source(attribute), list(features))
    commands = [["check"], ["build"], ["build", "--release"]]
    times = [generated_crate.cpu_seconds(*command) * 1000 for command in commands]
    generated_crate.run_binary()
    return [*times, generated_crate.BINARY.stat().st_size / 1000]


def added_by(*variants: tuple[str, ...]) -> list[list[float]]:
    """The cost that each attribute adds, with its features. The variants alternate, so noise affects them alike."""
    rounds = [[measure(*variant) for variant in [("",), *variants]] for _ in range(SAMPLES)]
    plain, *others = [list(map(min, zip(*samples, strict=True))) for samples in zip(*rounds, strict=True)]
    return [[(figure - base) / COUNT for figure, base in zip(other, plain, strict=True)] for other in others]


def main() -> None:
    point = "#[hookpoint::extensible]"
    columns = added_by(("#[tracing::instrument]",), (point,), (point, "dynamic"), (point, "async-around"))
    by_default, with_features = [], []
    for label, peer, ours, dynamic, around in zip(MEASURES, *columns, strict=True):
        by_default.append([label, f"{peer:.1f}", f"{ours:.1f}", f"{ours / peer:.2f}", verdict("2", ours / peer <= 2)])
        with_dynamic = [f"{dynamic:.1f}", f"{dynamic / ours:.2f}", verdict("1.5", dynamic / ours <= 1.5)]
        with_features.append([label, *with_dynamic, f"{around:.1f}", f"{around / ours:.2f}"])
    table(["Added by each", "`instrument`", "A point", "Ratio", "At most"], by_default)
    table(["Added by a point", "With `dynamic`", "Ratio", "At most", "With `async-around`", "Ratio"], with_features)
