"""pluggy on the benchmark's work. It has no waterfall, so its hooks share a mutable box."""

import time

import pluggy

CALLS, SAMPLES = 300, 100
spec, impl = pluggy.HookspecMarker("peers"), pluggy.HookimplMarker("peers")


class Spec:
    @spec
    def start(self, box: list[int]) -> None: ...

    @spec
    def end(self, box: list[int]) -> None: ...


class AddOne:
    @impl
    def start(self, box: list[int]) -> None:
        box[0] += 1

    @impl
    def end(self, box: list[int]) -> None:
        box[0] += 1


def work(x: int) -> int:
    return x * 3 + 7


def main() -> None:
    manager = pluggy.PluginManager("peers")
    manager.add_hookspecs(Spec)
    manager.register(AddOne())
    hook = manager.hook

    def call(x: int) -> int:
        box = [x]
        hook.start(box=box)
        box[0] = work(box[0])
        hook.end(box=box)
        return box[0]

    def sample() -> int:
        total, began = 0, time.thread_time_ns()
        for x in range(CALLS):
            total += call(x)
        elapsed = time.thread_time_ns() - began
        assert total == sum(work(x + 1) + 1 for x in range(CALLS))
        return elapsed

    print("pluggy-1", min(sample() for _ in range(SAMPLES)) / CALLS)


if __name__ == "__main__":
    main()
