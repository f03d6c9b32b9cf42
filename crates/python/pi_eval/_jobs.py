"""`run` and `compare`, and the gates for tests."""

from __future__ import annotations

import json
import os
import sys
import time
import warnings
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from typing import TYPE_CHECKING, Any

from . import _native
from ._errors import InputError, Notice
from ._functions import Answerer, Checker, name_of
from ._options import Collecting, Comparing, listed, plain
from ._results import Comparison, Run
from ._scores import is_missing

if TYPE_CHECKING:
    from typing_extensions import Unpack

Config = str | os.PathLike[str] | Callable[..., object]
DECIDING = Comparing.__annotations__.keys() - Collecting.__annotations__.keys()
MOST_NOTICES = 5


class Progress:
    """Keeps the notices, and counts replies on a terminal or in a notebook."""

    def __init__(self, functions: list[Answerer]) -> None:
        # That a function is asked anew is the rule, and no news.
        self.usual = tuple(f"{it.name}: asking afresh, because it can change unseen" for it in functions)
        self.notices: list[str] = []
        self.done = self.total = 0
        self.shown, self.has_shown = time.monotonic(), False
        self.is_watched = "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())

    def notice(self, text: str) -> None:
        if not text.startswith(self.usual):
            self.notices.append(text)

    def planned(self, calls: int) -> None:
        self.total += calls

    def replied(self) -> None:
        self.done += 1
        if self.is_watched and time.monotonic() - self.shown > 1:
            self.shown, self.has_shown = time.monotonic(), True
            print(f"\r{self.done}/{self.total} replies", end="", file=sys.stderr, flush=True)

    def close(self) -> None:
        if self.has_shown:
            print(f"\r{self.done}/{self.total} replies", file=sys.stderr)
        for text in self.notices[:MOST_NOTICES]:
            warnings.warn(text, Notice, stacklevel=4)


def sides_of(given: tuple[Config | Mapping[str, Callable[..., object]], ...]) -> list[str | Answerer]:
    """Functions that share a name are told apart by their places."""
    names = [name_of(side) for side in given if callable(side)]
    sides: list[str | Answerer] = []
    for place, side in enumerate(given, 1):
        if isinstance(side, Mapping):
            sides.extend(Answerer(name, function) for name, function in side.items())
        elif callable(side):
            name = name_of(side)
            sides.append(Answerer(name if names.count(name) == 1 else f"{name}-{place}", side))
        else:
            sides.append(os.fspath(side))
    return sides


def as_json(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, datetime):
        return value.date().isoformat() if value.time() == datetime.min.time() else value.isoformat()
    if str(getattr(value, "dtype", "")) == "float32":
        # By way of its text, so that 0.1 stays 0.1.
        value = value.astype(str).astype(float)
    if hasattr(value, "tolist"):
        return value.tolist()
    return list(value) if isinstance(value, Iterable) and not isinstance(value, bytes) else str(value)


def rows_of(suite: Any) -> str:
    if hasattr(suite, "iloc"):
        if not suite.columns.is_unique:
            raise InputError("two columns of the suite have one name; rename or drop one")
        columns = [as_json(suite[name]) for name in suite]
        suite = [dict(zip(map(str, suite), row, strict=True)) for row in zip(*columns, strict=True)]
    rows = [{key: value for key, value in row.items() if not is_missing(value)} for row in suite]
    return json.dumps(rows, default=as_json)


def execute(sides: list[str | Answerer], request: dict[str, Any]) -> _native.Report:
    if not isinstance(request.get("suite", ""), str | os.PathLike):
        request["rows"] = rows_of(request.pop("suite"))
    check = Checker(request["grader"]) if callable(request.get("grader")) else None
    if check:
        request.update(grader=name_of(check.function), grader_reads=[it.name for it in check.others])
    request["columns"] = {field: listed(headings) for field, headings in request.get("columns", {}).items()}
    request["sides"] = [side if isinstance(side, str) else side.described() for side in sides]
    functions = [side for side in sides if isinstance(side, Answerer)]
    progress = Progress(functions)
    try:
        return _native.execute(json.dumps(request, default=as_json), list(functions), check, progress)
    finally:
        for function in functions:
            function.cancel()
        progress.close()


def run(config: Config, *, min_pass_rate: float | None = None, **options: Unpack[Collecting]) -> Run:
    """Collects and grades the replies of a config or a function."""
    request = {**plain(options, Collecting), "min_pass_rate": min_pass_rate}
    return Run(execute(sides_of((config,)), request))


def compare(*configs: Config | Mapping[str, Callable[..., object]], **options: Unpack[Comparing]) -> Comparison:
    """Compares each later side with the first. A dict gives names to functions; no side at all is the project's."""
    request = plain(options, Comparing)
    request["deciding"] = {key: request.pop(key) for key in DECIDING & request.keys()}
    return Comparison(execute(sides_of(configs), request))


def assert_not_worse(new: Config, old: Config, **options: Unpack[Comparing]) -> Comparison:
    """Fails a test if `new` is found to be worse than `old`, or if missing replies could hide that."""
    __tracebackhide__ = True
    first = sides_of((new, old))[0]
    options["fail_if_worse"] = first if isinstance(first, str) else first.name
    result = compare(new, old, **options)
    result.assert_passed()
    return result


def assert_pass_rate(config: Config, least: float, **options: Unpack[Collecting]) -> Run:
    """Fails a test if less than the share `least` of the replies pass."""
    __tracebackhide__ = True
    result = run(config, min_pass_rate=least, **options)
    result.assert_passed()
    return result
