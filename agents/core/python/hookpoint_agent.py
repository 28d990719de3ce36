"""What a plugin imports to give the Hookpoint agent a tool or a command, to steer it, and to ask its user."""

from __future__ import annotations

import inspect
import json
import os
import re
import types
import typing
from collections.abc import Callable, Iterable
from typing import Any, TypedDict, TypeVar, overload

from hookpoint import Fail, Return, Set, host, register_callback

__all__ = [
    "Allow",
    "Ask",
    "Context",
    "Continue",
    "Deny",
    "Send",
    "Stop",
    "Usage",
    "add_note",
    "ask",
    "complete",
    "confirm",
    "context",
    "notify",
    "register_command",
    "register_tool",
    "select",
    "set_status",
]

_F = TypeVar("_F", bound=Callable[..., Any])
_Json = dict[str, Any]
_TYPES = {
    str: "string",
    bool: "boolean",
    int: "integer",
    float: "number",
    list: "array",
    dict: "object",
    type(None): "null",
}
_UNIONS = (typing.Union, getattr(types, "UnionType", typing.Union))


class Allow(Set):
    """Return it from `approve` to run the call without a question."""

    def __init__(self) -> None:
        super().__init__(decision={"kind": "allow", "reason": ""})


class Ask(Set):
    """Return it from `approve` to ask the user for approval, and show them the reason."""

    def __init__(self, reason: str = "a plugin asks for it") -> None:
        super().__init__(decision={"kind": "ask", "reason": reason})


class Deny(Set):
    """Return it from `approve` to refuse the call. No later extension can undo that. The model reads the reason."""

    def __init__(self, reason: str = "") -> None:
        super().__init__(decision={"kind": "deny", "reason": reason})


class Continue(Return):
    """Return it from `before_stop`: the agent does not stop, and the model reads the message."""

    def __init__(self, message: str) -> None:
        super().__init__(message)


class Send(Return):
    """Return it from a command to send the text as the user's message."""

    def __init__(self, text: str) -> None:
        super().__init__({"send": text})


class Stop(Fail):
    """Raise it at a point that can fail, to end the run with status 3."""

    def __init__(self, reason: str) -> None:
        # The agent tells a `Stop` from any other failure by this prefix.
        super().__init__(f"\x03stop: {reason}")


class _Estimate(TypedDict, total=False):
    estimated: bool


class Usage(_Estimate):
    """Counts tokens. `estimated` is there, and true, if a provider did not count some of them."""

    input_tokens: int
    cached_tokens: int
    output_tokens: int


class Context(TypedDict):
    """Describes where a plugin is being called. `usage` counts the tokens of the whole session."""

    session: str
    agent: str
    depth: int
    call_id: str | None
    working_dir: str
    interactive: bool
    usage: Usage


def _call(name: str, argument: object = None) -> Any:
    return getattr(host, name)(argument)


def context() -> Context:
    """Returns the session, agent and tool call in which the plugin is being called."""
    return typing.cast(Context, _call("context"))


def add_note(text: str) -> None:
    """Adds text to the history, for the model's next request."""
    _call("add_note", text)


def complete(prompt: str) -> str:
    """Sends `prompt` to the model, with no tools and no session, and returns its answer."""
    return str(_call("complete", prompt))


def confirm(question: str) -> bool | None:
    """Asks the user for yes or no. Returns `None` if there is no terminal."""
    answer: bool | None = _call("confirm", question)
    return answer


def ask(question: str) -> str | None:
    """Asks the user for a line of text. Returns `None` if there is no terminal."""
    answer: str | None = _call("ask", question)
    return answer


def select(question: str, choices: Iterable[str]) -> str | None:
    """Asks the user to pick one of `choices`. Returns `None` if there is no terminal, or if they pick none."""
    answer: str | None = _call("select", {"question": question, "choices": list(choices)})
    return answer


def notify(text: str) -> None:
    """Shows the user a notice."""
    _call("notify", text)


def set_status(text: str) -> None:
    """Sets this plugin's piece of the status line. Empty text removes it."""
    _call("set_status", {"key": _plugin(), "text": text})


def _schema(hint: Any, enclosing: tuple[type, ...] = ()) -> _Json:
    """Returns the JSON Schema of a type hint. `enclosing` holds the `TypedDict`s that it is a part of."""
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if hint is Any:
        return {}
    if origin is typing.Annotated or _requiredness(hint) is not None:
        return _schema(arguments[0], enclosing)
    if origin is typing.Literal:
        kinds = {type(argument) for argument in arguments}
        return {**_schema(kinds.pop() if len(kinds) == 1 else Any), "enum": list(arguments)}
    if origin in _UNIONS:
        return {"anyOf": [_schema(argument, enclosing) for argument in arguments]}
    if (origin or hint) is list:
        return {"type": "array", "items": _schema(arguments[0] if arguments else Any, enclosing)}
    if (origin or hint) in _TYPES:
        return {"type": _TYPES[origin or hint]}
    if hasattr(hint, "__required_keys__"):
        return _record_schema(hint, enclosing)
    raise TypeError(
        f"a tool cannot take {hint}; use str, int, float, bool, list, dict, a TypedDict, Literal or a union of them"
    )


def _record_schema(record: Any, enclosing: tuple[type, ...]) -> _Json:
    if record in enclosing:
        raise TypeError(f"a tool cannot take `{record.__name__}`, which contains itself; use `dict` for the inner one")
    schema: _Json = {"type": "object", "properties": {}, "required": []}
    for name, hint in typing.get_type_hints(record, include_extras=True).items():
        schema["properties"][name] = _schema(hint, (*enclosing, record))
        # `__required_keys__` misses a mark that is in a string, as under `from __future__ import annotations`.
        marked = _requiredness(hint)
        if name in record.__required_keys__ if marked is None else marked:
            schema["required"].append(name)
    return schema


def _requiredness(hint: Any) -> bool | None:
    """Reads `Required` or `NotRequired`, by name, since an older Python has them only in `typing_extensions`."""
    return {"Required": True, "NotRequired": False}.get(getattr(typing.get_origin(hint), "_name", ""))


def _fits(value: object, schema: _Json) -> bool:
    if "anyOf" in schema:
        return any(_fits(value, option) for option in schema["anyOf"])
    kind = _TYPES[type(value)]
    if schema.get("type", kind) != kind and (schema["type"], kind) != ("number", "integer"):
        return False
    if isinstance(value, list) and not all(_fits(item, schema.get("items", {})) for item in value):
        return False
    if isinstance(value, dict) and "properties" in schema:
        fields = schema["properties"]
        is_whole = all(name in value for name in schema["required"])
        return is_whole and all(name in fields and _fits(item, fields[name]) for name, item in value.items())
    return value in schema.get("enum", [value])


def _describe(function: Callable[..., object]) -> tuple[str, _Json]:
    """Returns a tool's description and argument schema. The docstring's lines under `Args:` describe the arguments."""
    description, _, rest = (inspect.getdoc(function) or "").partition("\nArgs:\n")
    if not description.strip():
        raise TypeError(f"`{function.__name__}` needs a docstring, which tells the model what the tool does")
    notes = dict(re.findall(r"^\s+(\w+)(?: \(.*?\))?: *(.+(?:\n {6,}\S.*)*)", rest, re.MULTILINE))
    hints = typing.get_type_hints(function)
    schema: _Json = {"type": "object", "properties": {}, "required": []}
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            raise TypeError(f"a tool's arguments are passed by name, which `{parameter}` cannot be")
        note = {"description": " ".join(notes[name].split())} if name in notes else {}
        schema["properties"][name] = {**_schema(hints.get(name, Any)), **note}
        if parameter.default is parameter.empty:
            schema["required"].append(name)
    return description.strip(), schema


def _check(arguments: _Json, schema: _Json) -> None:
    for name in schema["required"]:
        if name not in arguments:
            raise Fail(f"the argument `{name}` is missing")
    for name, value in arguments.items():
        if name not in schema["properties"]:
            raise Fail(f"there is no argument `{name}`; there are: {', '.join(schema['properties'])}")
        if not _fits(value, schema["properties"][name]):
            raise Fail(f"the argument `{name}` does not fit {json.dumps(schema['properties'][name])}")


def _then(returned: object, finish: Callable[[object], Return | None]) -> object:
    """Returns `finish(returned)`. If `returned` is awaitable, returns a coroutine that awaits it first."""
    if not inspect.isawaitable(returned):
        return finish(returned)

    async def later() -> object:
        return finish(await returned)

    return later()


def _valid(name: str) -> str:
    # Every provider accepts such a name for a tool, and it also works as a `/command`.
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_-]{0,63}", name):
        raise ValueError(f"`{name}` will not do as a name: use up to 64 letters, digits, - and _")
    return name


def _flag(option: str, value: object) -> bool:
    if isinstance(value, str):
        raise TypeError(f"`{option}` is True or False, not the string {value!r}")
    return bool(value)


def _attach(point: str, name: str, function: object, callback: Any, timeout: float | None = None) -> None:
    callback.__name__, callback.stands_for = name, function
    register_callback(f"hookpoint_agent::{point}/start", callback, timeout=timeout)


def _plugin() -> str:
    return os.path.basename(os.environ.get("HOOKPOINT_DATA_DIR", ""))


@overload
def register_tool(function: _F, /) -> _F: ...


@overload
def register_tool(*, name: str | None = ..., harmless: bool = ..., timeout: float = ...) -> Callable[[_F], _F]: ...


def register_tool(
    function: _F | None = None, /, *, name: str | None = None, harmless: bool = False, timeout: float = 60
) -> _F | Callable[[_F], _F]:
    """Offers a function to the model. Its type hints and docstring are the schema.

    The model reads the return value: a string as it is, and anything else as JSON. Each call needs the user's
    approval, unless the tool is `harmless`. `timeout` is in seconds.
    """

    def register(function: _F) -> _F:
        own_name = _valid(name or function.__name__)
        description, schema = _describe(function)
        tool = {
            "spec": {"name": own_name, "description": description, "parameters": schema},
            "harmless": _flag("harmless", harmless),
            "plugin": _plugin(),
        }

        def run(tool_name: str, tool_args: _Json) -> object:
            if tool_name != own_name:
                return None
            _check(tool_args, schema)
            return _then(
                function(**tool_args),
                lambda output: Return(output if isinstance(output, str) else json.dumps(output, ensure_ascii=False)),
            )

        _attach("plugin_tools", own_name, function, lambda tools: tools.append(tool))
        _attach("run_plugin_tool", own_name, function, run, timeout)
        return function

    return register if function is None else register(function)


@overload
def register_command(function: _F, /) -> _F: ...


@overload
def register_command(*, name: str | None = ..., timeout: float = ...) -> Callable[[_F], _F]: ...


def register_command(
    function: _F | None = None, /, *, name: str | None = None, timeout: float = 60
) -> _F | Callable[[_F], _F]:
    """Makes a function a `/command`. The first line of its docstring goes into `/help`.

    If the function has a parameter, that gets the rest of the line. A returned string is shown to the user, and a
    returned `Send` goes to the agent as the user's message.
    """

    def register(function: _F) -> _F:
        own_name = _valid(name or function.__name__)
        entry = {
            "name": own_name,
            "description": (inspect.getdoc(function) or "").partition("\n")[0],
            "source": f"plugin `{_plugin()}`",
        }
        takes_line = bool(inspect.signature(function).parameters)

        def run(name: str, command: str) -> object:
            if name.lower() != own_name.lower():
                return None
            returned = function(command[len(name) + 1 :].strip()) if takes_line else function()
            return _then(returned, lambda shown: _command_reply(True if shown is None else shown))

        _attach("list_commands", own_name, function, lambda commands: commands.append(entry))
        _attach("run_command", own_name, function, run, timeout)
        return function

    return register if function is None else register(function)


def _command_reply(returned: object) -> Return | None:
    if isinstance(returned, str):
        return Return({"show": returned})
    if returned is None or isinstance(returned, Return):
        return returned
    if returned is True:
        return Return("done")
    raise TypeError(f"a command returns None, True or a string, not {returned!r:.80}")


def _add_section(returned: object, sections: list[object]) -> None:
    if returned is not None:
        sections.append(returned)


def _decision(returned: object) -> Set | None:
    return None if returned is None else Set(decision=returned)


ADAPTERS = {"approve": _decision, "custom_command": _command_reply, "load_prompt": _add_section}
