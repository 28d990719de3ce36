"""What one point, and one extension, adds to a build, beside `tracing::instrument`."""

from typing import NamedTuple

import generated_crate
from common import table, verdict

COUNT = 100
SAMPLES = 3
MOST = 1.75
MEASURES = ["`cargo check`, ms", "debug build, ms", "release build, ms", "stripped binary, kB"]
POINT = "#[hookpoint::extensible]"


class Signature(NamedTuple):
    """The parts of the function and of its call. `N` stands for the function's number."""

    label: str
    definition: str
    arguments: str
    # Makes a number of the call's result.
    unwrap: str


BORROWING = Signature("borrowing", "(x: u64, t: &TN) -> u64 { x * 3 + t.0 + N }", "&TN(black_box(0))", "")
OWNING = Signature(
    "owning",
    "(x: u64, name: &str, t: TN) -> Result<u64, String> {"
    " if name.is_empty() { return Err(name.into()); } Ok(x * 3 + t.0 + N) }",
    'black_box("a"), TN(black_box(0))',
    ".unwrap()",
)


class Variant(NamedTuple):
    attribute: str
    features: tuple[str, ...] = ()
    has_extensions: bool = False


PLAIN = Variant("")
INSTRUMENTED = Variant("#[tracing::instrument]")


def source(signature: Signature, variant: Variant) -> str:
    """Every other function is async. Each has an argument type of its own, so that no two share all generated code."""
    items, calls = "", ""
    for i in range(COUNT):
        keyword, wrapper = ("async", "ready") if i % 2 else ("", "black_box")
        items += f"#[derive(Clone, Debug)] pub struct T{i}(u64);\n{variant.attribute} #[inline(never)]\n"
        items += f"{keyword} fn f{i}{signature.definition.replace('N', str(i))}\n"
        calls += (
            f"sum += {wrapper}(f{i}(black_box(1), {signature.arguments.replace('N', str(i))})){signature.unwrap};\n"
        )
    tree = 'hookpoint::extensions!("_functions");' if variant.has_extensions else ""
    return f"""use std::hint::black_box;
        use std::task::{{Context, Poll, Waker}};
        {items} {tree}
        #[inline(never)]
        fn ready<R>(future: impl Future<Output = R>) -> R {{
            let poll = std::pin::pin!(future).poll(&mut Context::from_waker(Waker::noop()));
            if let Poll::Ready(result) = poll {{ result }} else {{ unreachable!() }}
        }}
        fn main() {{
            let mut sum = 0;
            {calls}
            assert_eq!(sum, {sum((6 if variant.has_extensions else 3) + i for i in range(COUNT))});
        }}"""


def measure(signature: Signature, variant: Variant) -> list[float]:
    generated_crate.create(source(signature, variant), list(variant.features))
    if variant.has_extensions:
        generated_crate.extend_each(COUNT)
    commands = [["check"], ["build"], ["build", "--release"]]
    times = [generated_crate.cpu_seconds(*command) * 1000 for command in commands]
    generated_crate.run_binary()
    return [*times, generated_crate.BINARY.stat().st_size / 1000]


def added_by(signature: Signature, *variants: Variant) -> list[list[float]]:
    """The cost that each variant adds to a function. The variants alternate, so noise affects them alike."""
    rounds = [[measure(signature, variant) for variant in [PLAIN, *variants]] for _ in range(SAMPLES)]
    plain, *others = [list(map(min, zip(*samples, strict=True))) for samples in zip(*rounds, strict=True)]
    return [[(figure - base) / COUNT for figure, base in zip(other, plain, strict=True)] for other in others]


def beside(label: str, peer: float, ours: float) -> list[str]:
    return [label, f"{peer:.1f}", f"{ours:.1f}", f"{ours / peer:.2f}", verdict(str(MOST), ours / peer <= MOST)]


def main() -> None:
    common = [INSTRUMENTED, Variant(POINT), Variant(POINT, has_extensions=True)]
    features = [Variant(POINT, ("dynamic",)), Variant(POINT, ("async-around",))]
    costs = {BORROWING: added_by(BORROWING, *common), OWNING: added_by(OWNING, *common, *features)}

    for signature, (peer, point, extended, *_) in costs.items():
        rows = [beside(f"a point: {label}", *pair) for label, *pair in zip(MEASURES, peer, point, strict=True)]
        debug = MEASURES.index("debug build, ms")
        rows.append(beside(f"an extension: {MEASURES[debug]}", peer[debug], extended[debug] - point[debug]))
        table([f"Added to the {signature.label} crate", "`instrument`", "Ours", "Ratio", "At most"], rows)

    _, point, _, dynamic, around = costs[OWNING]
    rows = []
    for label, ours, *with_features in zip(MEASURES, point, dynamic, around, strict=True):
        rows.append([label, *(cell for cost in with_features for cell in [f"{cost:.1f}", f"{cost / ours:.2f}"])])
    table(["Added by a point", "With `dynamic`", "Ratio", "With `async-around`", "Ratio"], rows)
