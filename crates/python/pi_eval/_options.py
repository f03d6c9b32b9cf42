"""The options of `run` and `compare`, named as the CLI's flags are."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, Protocol, TypedDict

Names = str | Sequence[str]


class Frame(Protocol):
    """A pandas DataFrame."""

    @property
    def iloc(self) -> Any: ...


class Collecting(TypedDict, total=False):
    suite: str | os.PathLike[str] | Iterable[Mapping[str, Any]] | Frame
    grader: str | Callable[..., object]
    template: str
    columns: Mapping[str, Names]
    limit: int
    category: Names
    task: Names
    failed_in: str
    reps: int
    concurrency: int
    timeout: float
    fresh: bool
    batch: bool
    budget: float
    store: str | os.PathLike[str]


class Deciding(TypedDict, total=False):
    rule: Literal["combined", "strict", "rate", "permutation"]
    margin: float
    fail_if_worse: Names
    require_better: Names
    require_not_worse: Names


class Comparing(Collecting, Deciding, total=False):
    frugal: bool
    stop_early: bool
    seed: int


LISTS = ("category", "task", "fail_if_worse", "require_better", "require_not_worse")


def listed(names: Any) -> list[Any]:
    return list(names) if isinstance(names, list | tuple) else [names]


def plain(options: Mapping[str, object], known: type) -> dict[str, Any]:
    """The options that are set, with a list wherever one name may stand for it."""
    if unknown := options.keys() - known.__annotations__.keys():
        raise TypeError(f"unknown option {min(unknown)!r}; use {', '.join(known.__annotations__)}")
    return {key: listed(value) if key in LISTS else value for key, value in options.items() if value is not None}
