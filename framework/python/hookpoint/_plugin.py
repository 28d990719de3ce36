"""A plugin in its worker: loading its files, and turning a request into an answer."""

from __future__ import annotations

import functools
import importlib
import importlib.machinery
import inspect
import io
import keyword
import os
import sys
import traceback
import types
from collections.abc import Callable, Coroutine, Generator
from typing import Any

import hookpoint
from hookpoint._pipe import Json, encode
from hookpoint._verdicts import Made, forgotten, refusals, swallowed

PLUGIN = os.path.join(sys.argv[1], "")
LONGEST_CAUSE = 2000
# One call, as a generator that yields whatever is to be awaited, so that a plain `def` needs no event loop.
Steps = Generator[object, object, None]


def host_name(name: str) -> str:
    """Converts a Python parameter's name to the host's name for that argument."""
    name = name.lstrip("_")
    return name[:-1] if name.endswith("_") and keyword.iskeyword(name[:-1]) else name


class Callee:
    """A function whose parameters are picked by name."""

    def __init__(self, function: Callable[..., object]) -> None:
        parameters = inspect.signature(function).parameters.values()
        if any(parameter.kind is parameter.POSITIONAL_ONLY for parameter in parameters):
            raise TypeError("parameters are picked by name, so none can be positional-only")
        # What `functools.partial` has bound looks like a default, but is not asked of the host.
        bound = function.keywords if isinstance(function, functools.partial) else {}
        named = [
            parameter
            for parameter in parameters
            if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD) and parameter.name not in bound
        ]
        self.function = function
        self.names = {host_name(parameter.name): parameter.name for parameter in named}
        self.required = [host_name(parameter.name) for parameter in named if parameter.default is parameter.empty]
        self.takes_all = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters)

    def __call__(self, values: Json) -> object:
        for name in self.required:
            if name not in values:
                raise TypeError(f"`{name}` has no JSON form, so a plugin cannot ask for it")
        return self.function(
            **{
                self.names.get(name, name): value
                for name, value in values.items()
                if self.takes_all or name in self.names
            }
        )


class ErrorStream(io.TextIOWrapper):
    """Standard error, remembering the latest output, because a script often prints its reason there and exits."""

    latest = ""

    def write(self, text: str, /) -> int:
        length = super().write(text)
        ErrorStream.latest = (ErrorStream.latest + text)[-2 * LONGEST_CAUSE :]
        return length

    @staticmethod
    def last_words() -> str:
        text = ErrorStream.latest
        if len(text) > LONGEST_CAUSE:
            # Drop a word that was cut in two, since a host that masks secrets would not recognise half of a secret.
            text = "…" + text[-LONGEST_CAUSE:].lstrip(bytes(range(ord("!"), ord("~") + 1)).decode())
        return " ".join(text.split())


def within_plugin(path: str | None) -> str | None:
    return path[len(PLUGIN) :].replace(os.sep, "/") if path and path.startswith(PLUGIN) else None


def describe(error: BaseException) -> tuple[str | None, str]:
    """Returns the innermost file and line in the plugin's own code, and the error's text."""
    # Python wraps a `StopIteration` that leaves a generator or a coroutine, such as the one that runs the extension.
    stop = error.__cause__
    if isinstance(stop, (StopIteration, StopAsyncIteration)) and str(error).endswith(f" raised {type(stop).__name__}"):
        error = stop
    places = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    text = str(error)
    if isinstance(error, SyntaxError):
        places.append((error.filename or "", error.lineno or 0))
        text = error.msg
    own = [f"{within_plugin(path)}:{line}" for path, line in places if within_plugin(path)]
    cause = f"{type(error).__name__}: {text[:LONGEST_CAUSE]}".rstrip(": ")
    if isinstance(error, SystemExit) and (words := ErrorStream.last_words()):
        cause += f' after printing "{words}"'
    return own[-1] if own else None, cause


class Answered(BaseException):
    """Ends a call's steps with its answer. `StopIteration` would not do, since the extension could also raise it."""

    def __init__(self, answer: Json) -> None:
        self.line = encode(answer).encode()


def settled(returned: object) -> Generator[object, object, object]:
    return (yield returned) if returned is not None and inspect.isawaitable(returned) else returned


def check_verdicts(made: list[Made], returned: object) -> None:
    """Ends the call's steps if the extension has forgotten to return or raise a verdict."""
    if lost := forgotten(made, returned):
        verb = "raise" if isinstance(lost.verdict, hookpoint.Fail) else "return"
        file = within_plugin(lost.code.co_filename)
        place = f", at {file}:{lost.line}" if file else ""
        raise Answered({"broken": f"made {type(lost.verdict).__name__}(…) and did not {verb} it{place}"})


def encode_outcome(outcome: BaseException) -> bytes:
    if isinstance(outcome, Answered):
        return outcome.line
    if isinstance(outcome, hookpoint.Fail):
        answer = {"fail": str(outcome) or "refused by a plugin"}
    else:
        place, cause = describe(outcome)
        answer = {"broken": f"raised {cause}" + (f", at {place}" if place else "")}
    return encode(answer).encode(errors="replace")


class Plugin:
    def __init__(self) -> None:
        self.extensions: list[tuple[Callee, Callee | None]] = []
        self.calls: dict[int, Json] = {}
        # Each `Fail` that the plugin made as it loaded, which any call may raise.
        self.constants: list[hookpoint.Fail] = []

    def load(self, request: Json, made: list[Made]) -> Json:
        adapters: Json = {}
        for name in request["host_modules"]:
            adapters.update(getattr(importlib.import_module(name), "ADAPTERS", {}))
        sys.path.insert(1, PLUGIN)
        manifest: Json = {"extensions": [], "errors": {}}
        for number, path in enumerate(request["files"]):
            declared: list[hookpoint._Declaration] = []
            hookpoint._declared = declared
            try:
                self.run_file(f"_plugin_file_{number}", PLUGIN + path.replace("/", os.sep))
                callees = [
                    (Callee(function), Callee(adapters[target]) if target in adapters else None)
                    for function, target, _ in declared
                ]
            except BaseException as error:
                place, cause = describe(error)
                manifest["errors"][path] = f"{place or path}: {cause}"
                continue
            for (function, target, options), pair in zip(declared, callees):
                self.extensions.append(pair)
                manifest["extensions"].append({**self.declaration(function, pair, path), "target": target, **options})
        hookpoint._declared = None
        self.constants = [refusal for refusal in refusals(made) if refusal.__traceback__ is None]
        return manifest

    @staticmethod
    def run_file(name: str, path: str) -> None:
        module = sys.modules[name] = types.ModuleType(name)
        module.__file__ = path
        importlib.machinery.SourceFileLoader(name, path).exec_module(module)

    @staticmethod
    def declaration(function: Callable[..., object], pair: tuple[Callee, Callee | None], loading: str) -> Json:
        callees = [callee for callee in pair if callee]
        code = getattr(inspect.unwrap(getattr(function, "stands_for", function)), "__code__", None)
        file = within_plugin(code.co_filename) if code else None
        return {
            "loading": loading,
            "file": file or loading,
            "line": code.co_firstlineno if code and file else 1,
            "name": getattr(function, "__name__", "callback").lstrip("_"),
            "parameters": [*pair[0].names, *(name for name in callees[-1].names if name != "returned")],
            "required": pair[0].required + [name for name in callees[-1].required if name != "returned"],
            "takes_all": pair[0].takes_all,
        }

    def answer(self, request: Json, made: list[Made]) -> bytes | Coroutine[Any, Any, bytes]:
        """The answer, or a coroutine that gives it if the extension has returned something to await.

        The worker adds to `made` each verdict that the extension makes.
        """
        for number in request.get("ended", ()):
            self.calls.pop(number, None)
        ErrorStream.latest = ""
        steps = self.call(request, made)
        try:
            return self.await_steps(steps, next(steps), made)
        except BaseException as outcome:
            return self.conclude(outcome, made)

    async def await_steps(self, steps: Steps, awaitable: Any, made: list[Made]) -> bytes:
        try:
            while True:
                awaitable = steps.send(await awaitable)
        except BaseException as outcome:
            return self.conclude(outcome, made)

    def conclude(self, outcome: BaseException, made: list[Made]) -> bytes:
        if not isinstance(outcome, hookpoint.Fail):
            outcome = swallowed(refusals(made) + self.constants) or outcome
        # The traceback is what shows that a call has raised one of these.
        for constant in self.constants:
            constant.__traceback__ = None
        return encode_outcome(outcome)

    def call(self, request: Json, made: list[Made]) -> Steps:
        values = request["args"]
        if request["phase"] == "end":
            values["result"], values["error"] = request["result"], request["error"]
        before = {name: encode(value) for name, value in values.items() if isinstance(value, (list, dict))}
        if "call" in request:
            values["call"] = self.calls.setdefault(request["call"], {})

        function, adapter = self.extensions[request["id"]]
        returned = yield from settled(function(values))
        if made:
            check_verdicts(made, returned)
        if adapter and not isinstance(returned, (hookpoint.Set, hookpoint.Return)):
            returned = yield from settled(adapter({**values, "returned": returned}))

        changed = {name: values[name] for name, text in before.items() if encode(values[name]) != text}
        answer: Json = {"return": changed.pop("result")} if "result" in changed else {}
        if isinstance(returned, hookpoint.Set):
            changed.update((host_name(name), value) for name, value in returned.arguments.items())
        elif isinstance(returned, hookpoint.Return):
            answer["return"] = returned.value
        elif isinstance(returned, hookpoint.Fail):
            raise Answered({"broken": "returned Fail(…), which must be raised"})
        elif returned is not None:
            raise Answered({"broken": f"returned {returned!r:.80}, which is not None, Set(…) or Return(…)"})
        if changed:
            answer["set"] = changed
        raise Answered(answer)
