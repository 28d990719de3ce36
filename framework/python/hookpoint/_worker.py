"""Loads one plugin and answers the host's calls. Usage: _worker.py PLUGIN_FOLDER WORKING_DIRECTORY

Standard input arrives as a socket to the host. It is moved out of the plugin's way before anything of the plugin runs.
"""

from __future__ import annotations

import atexit
import importlib
import importlib.machinery
import inspect
import io
import json
import keyword
import os
import select
import signal
import sys
import threading
import time
import traceback
import types
from collections.abc import Callable
from typing import Any

sys.path.insert(0, os.path.dirname(os.path.dirname(__file__)))

import hookpoint  # noqa: E402

PLUGIN = os.path.join(sys.argv[1], "")
LONGEST_CAUSE = 2000
Json = dict[str, Any]
encode = json.JSONEncoder(separators=(",", ":"), allow_nan=False, ensure_ascii=False).encode


def host_name(name: str) -> str:
    """A parameter's name as the host has it."""
    name = name.lstrip("_")
    return name[:-1] if name.endswith("_") and keyword.iskeyword(name[:-1]) else name


class Callee:
    """A function whose parameters are picked by name."""

    loop: Any = None

    def __init__(self, function: Callable[..., object]) -> None:
        parameters = inspect.signature(function).parameters.values()
        if any(parameter.kind is parameter.POSITIONAL_ONLY for parameter in parameters):
            raise TypeError("parameters are picked by name, so none can be positional-only")
        named = [
            parameter
            for parameter in parameters
            if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        ]
        self.function = function
        self.names = {host_name(parameter.name): parameter.name for parameter in named}
        self.required = [host_name(parameter.name) for parameter in named if parameter.default is parameter.empty]
        self.takes_all = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters)

    def __call__(self, values: Json) -> object:
        for name in self.required:
            if name not in values:
                raise TypeError(f"`{name}` has no JSON form, so a plugin cannot ask for it")
        returned = self.function(
            **{
                self.names.get(name, name): value
                for name, value in values.items()
                if self.takes_all or name in self.names
            }
        )
        if returned is None or not inspect.isawaitable(returned):
            return returned
        if Callee.loop is None:
            Callee.loop = importlib.import_module("asyncio").new_event_loop()
        return Callee.loop.run_until_complete(returned)


class ErrorStream(io.TextIOWrapper):
    """Standard error, which remembers the end of what was written: a script gives its reason there and then exits."""

    latest = ""

    def write(self, text: str, /) -> int:
        length = super().write(text)
        ErrorStream.latest = (ErrorStream.latest + text)[-2 * LONGEST_CAUSE :]
        return length

    @staticmethod
    def last_words() -> str:
        text = ErrorStream.latest
        if len(text) > LONGEST_CAUSE:
            # A host that masks secrets would not recognise the second half of one.
            text = "…" + text[-LONGEST_CAUSE:].lstrip(bytes(range(ord("!"), ord("~") + 1)).decode())
        return " ".join(text.split())


def within_plugin(path: str | None) -> str | None:
    return path[len(PLUGIN) :] if path and path.startswith(PLUGIN) else None


def describe(error: BaseException) -> tuple[str | None, str]:
    """The innermost place in the plugin's own files, and the error."""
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


class Plugin:
    def __init__(self) -> None:
        self.extensions: list[tuple[Callee, Callee | None]] = []
        self.calls: dict[int, Json] = {}

    def load(self, request: Json) -> Json:
        adapters: Json = {}
        for name in request["host_modules"]:
            adapters.update(getattr(importlib.import_module(name), "ADAPTERS", {}))
        sys.path.insert(1, PLUGIN)
        manifest: Json = {"extensions": [], "errors": {}}
        for number, path in enumerate(request["files"]):
            declared: list[hookpoint._Declaration] = []
            hookpoint._declared = declared
            try:
                self.run_file(f"_plugin_file_{number}", PLUGIN + path)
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
            "parameters": [name for callee in callees for name in callee.names],
            "required": pair[0].required + [name for name in callees[-1].required if name != "returned"],
            "takes_all": pair[0].takes_all,
        }

    def answer(self, request: Json) -> bytes:
        for number in request.get("ended", ()):
            self.calls.pop(number, None)
        ErrorStream.latest = ""
        try:
            return encode(self.call(request)).encode()
        except hookpoint.Fail as verdict:
            answer = {"fail": str(verdict) or "refused by a plugin"}
        except BaseException as error:
            place, cause = describe(error)
            answer = {"broken": f"raised {cause}" + (f", at {place}" if place else "")}
        return encode(answer).encode(errors="replace")

    def call(self, request: Json) -> Json:
        values = request["args"]
        if request["phase"] == "end":
            values["result"], values["error"] = request["result"], request["error"]
        before = {name: encode(value) for name, value in values.items() if isinstance(value, (list, dict))}
        if "call" in request:
            values["call"] = self.calls.setdefault(request["call"], {})

        function, adapter = self.extensions[request["id"]]
        returned = function(values)
        if adapter and not isinstance(returned, (hookpoint.Set, hookpoint.Return)):
            returned = adapter({**values, "returned": returned})

        changed = {name: values[name] for name, text in before.items() if encode(values[name]) != text}
        answer: Json = {"return": changed.pop("result")} if "result" in changed else {}
        if isinstance(returned, hookpoint.Set):
            changed.update((host_name(name), value) for name, value in returned.arguments.items())
        elif isinstance(returned, hookpoint.Return):
            answer["return"] = returned.value
        elif returned is not None:
            return {"broken": f"returned {returned!r:.80}, which is not None, Set(…) or Return(…)"}
        if changed:
            answer["set"] = changed
        return answer


def end_with_host(channel: int) -> None:
    """Ends this process and its children once the host is gone, even in the middle of a call."""
    watch = select.poll()
    watch.register(channel, select.POLLHUP)
    watch.poll()
    time.sleep(0.5)
    os.killpg(0, signal.SIGKILL)


def end_children() -> None:
    """Spares this process, which has yet to flush the plugin's open files."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    os.killpg(0, signal.SIGTERM)


def main() -> None:
    channel = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stderr = ErrorStream(open(2, "wb", 0, closefd=False), "utf-8", "backslashreplace", write_through=True)
    os.chdir(sys.argv[2])
    # Registered first, so that it runs after the plugin's own.
    atexit.register(end_children)
    threading.Thread(target=end_with_host, args=[channel], daemon=True).start()

    plugin, worker = Plugin(), os.getpid()
    with open(channel, "rb", closefd=False) as requests, open(channel, "wb", closefd=False) as answers:
        answers.write(encode(plugin.load(json.loads(requests.readline()))).encode(errors="replace") + b"\n")
        answers.flush()
        for line in requests:
            answer = plugin.answer(json.loads(line))
            # A second answer, from a process that the plugin forked, would be taken for the next call's.
            if os.getpid() != worker:
                os._exit(0)
            answers.write(answer + b"\n")
            answers.flush()


if __name__ == "__main__":
    main()
