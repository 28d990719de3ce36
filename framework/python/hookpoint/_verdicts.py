"""Finding a verdict that an extension made and then lost, so that the call does not go on as if it had approved.

A verdict is a `Set`, a `Return` or a `Fail`. One is lost by a forgotten `return` or `raise`, or in a bare `except`.
"""

from __future__ import annotations

import ast
import dis
import functools
import sys
import types
from collections.abc import Iterator
from typing import Union, cast

from hookpoint import Fail

# The statements that can stop an exception.
Catcher = Union[ast.Try, ast.With, ast.AsyncWith]
CATCHERS = ("Try", "TryStar", "With", "AsyncWith")


class Made:
    """A verdict, and the place in the code that made it."""

    def __init__(self, verdict: object) -> None:
        frame = sys._getframe(1)
        # The frames of the worker and of the verdict's constructors lie above the code that asked for it.
        while frame.f_back and (is_worker(frame) or frame.f_code.co_name in ("__init__", "__new__")):
            frame = frame.f_back
        self.verdict, self.code, self.offset, self.line = verdict, frame.f_code, frame.f_lasti, frame.f_lineno

    def was_raised(self) -> bool:
        return isinstance(self.verdict, Fail) and self.verdict.__traceback__ is not None


def is_worker(frame: types.FrameType) -> bool:
    return frame.f_globals.get("__name__") in ("__main__", "hookpoint._link")


def forgotten(made: list[Made], returned: object) -> Made | None:
    """Finds a verdict that the extension neither raised nor returned, by mistake.

    An extension that returns something may have chosen among several verdicts. Then only one that it made as a
    statement of its own is a mistake.
    """
    for one in made:
        is_unused = one.verdict is not returned and not one.was_raised()
        if is_unused and (returned is None or is_discarded(one.code, one.offset)):
            return one
    return None


@functools.lru_cache(maxsize=1024)
def is_discarded(code: types.CodeType, offset: int) -> bool:
    """Whether the value of the call at `offset` is thrown away at once."""
    following = (step.opname for step in dis.get_instructions(code) if step.offset > offset)
    return next(following, None) == "POP_TOP"


def refusals(made: list[Made]) -> list[Fail]:
    return [one.verdict for one in made if isinstance(one.verdict, Fail)]


def swallowed(candidates: list[Fail]) -> Fail | None:
    """Finds a `Fail` that was raised, and then stopped by something that did not ask for it by name."""
    for refusal in candidates:
        if refusal.__traceback__ and not was_caught_by_name(refusal, refusal.__traceback__):
            return refusal
    return None


def was_caught_by_name(refusal: Fail, stopped: types.TracebackType) -> bool:
    """Reads the source of the last frame that `refusal` reached, since Python does not record which handler ran."""
    frame, is_named = stopped.tb_frame, False
    try:
        for classes, body in handlers(frame, stopped.tb_lineno):
            matching = [kind for kind in classes if isinstance(kind, type) and isinstance(refusal, kind)]
            if not matching or (body and is_reraise(body[-1])):
                continue
            is_named = any(issubclass(kind, Fail) for kind in matching)
            may_go_on = any(is_reraise(node) for statement in body for node in ast.walk(statement))
            if not (is_named and may_go_on):
                break
    except Exception:
        # Without the source, or the value of a name in it, nothing shows that the refusal was taken back.
        return False
    return is_named


def is_reraise(node: ast.AST) -> bool:
    return isinstance(node, ast.Raise) and node.exc is None


def handlers(frame: types.FrameType, line: int) -> Iterator[tuple[list[object], list[ast.stmt]]]:
    """Yields the classes and the body of each handler around a line, in the order in which Python tries them."""
    for catcher in catchers_around(frame.f_code.co_filename, line):
        if isinstance(catcher, (ast.With, ast.AsyncWith)):
            # As in `with contextlib.suppress(Fail)`.
            calls = [item.context_expr for item in reversed(catcher.items) if isinstance(item.context_expr, ast.Call)]
            for call in calls:
                yield [value for argument in call.args for value in values_named(argument, frame)], []
        else:
            for handler in catcher.handlers:
                yield values_named(handler.type, frame) if handler.type else [BaseException], handler.body


def values_named(node: ast.expr, frame: types.FrameType) -> list[object]:
    """Looks up a name, a dotted name or a tuple of them. Any other expression is not run a second time."""
    if isinstance(node, ast.Tuple):
        return [value for item in node.elts for value in values_named(item, frame)]
    if isinstance(node, ast.Attribute):
        values = [getattr(owner, node.attr, None) for owner in values_named(node.value, frame)]
    elif isinstance(node, ast.Name):
        values = [names[node.id] for names in (frame.f_locals, frame.f_globals, frame.f_builtins) if node.id in names]
    else:
        values = []
    return list(values[0]) if values and type(values[0]) is tuple else values[:1]


@functools.lru_cache(maxsize=1024)
def catchers_around(path: str, line: int) -> list[Catcher]:
    """The `try` and `with` statements of one function whose bodies hold a line, innermost first."""
    with open(path, "rb") as file:
        tree = ast.parse(file.read())
    found: list[Catcher] = []
    # The walk reaches a statement before those inside it.
    for node in ast.walk(tree):
        body = getattr(node, "body", None)
        if isinstance(body, list) and body and body[0].lineno <= line <= body[-1].end_lineno:
            if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
                found.clear()
            elif type(node).__name__ in CATCHERS:
                found.insert(0, cast(Catcher, node))
    return found
