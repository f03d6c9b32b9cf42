"""The verdict, for scores from a harness of your own."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from . import _native
from ._errors import InputError
from ._options import Deciding, plain
from ._results import Comparison

if TYPE_CHECKING:
    from typing_extensions import Unpack


def is_missing(value: object) -> bool:
    """None, NaN, or pandas' NA or NaT."""
    return (
        value is None or type(value).__name__ in ("NAType", "NaTType") or (isinstance(value, float) and value != value)
    )


def score_of(value: Any) -> float | None:
    if isinstance(value, _native.Grade):
        return None if value.error else value.score
    if isinstance(value, str | bytes):
        raise InputError(f"a score is {value!r}; give numbers from 0 to 1, or True and False")
    return None if is_missing(value) else float(value)


def values_of(column: Any) -> list[Any]:
    column = column.to_numpy() if hasattr(column, "to_numpy") else column
    return list(column.tolist() if hasattr(column, "tolist") else column)


def labels_of(scores: Any) -> list[Any] | None:
    """A dict's keys, or the index of a pandas object."""
    if isinstance(scores, Mapping):
        return list(scores)
    return list(scores.index) if hasattr(scores, "iloc") else None


def in_order(column: Any, labels: list[Any] | None, what: str) -> list[Any]:
    """Pairs by label where both have labels, as pandas does, so that another order cannot mispair them."""
    own, values = labels_of(column), list(column.values()) if isinstance(column, Mapping) else values_of(column)
    if own is None or labels is None or own == labels:
        return values
    by_label = dict(zip(own, values, strict=True))
    if len(by_label) != len(own) or by_label.keys() != set(labels):
        raise InputError(
            f"{what} has other labels than the first side; index both by task id, or pass lists in the same order"
        )
    return [by_label[label] for label in labels]


def row_of(task: Any) -> list[float | None]:
    if type(task) is float:
        return [task]
    has_reps = isinstance(task, list | tuple) or getattr(task, "ndim", 0) > 0
    return [score_of(score) for score in task] if has_reps else [score_of(task)]


def compare_scores(
    a: Iterable[Any],
    b: Iterable[Any],
    *more: Iterable[Any],
    names: Sequence[str] | None = None,
    clusters: Iterable[Any] | None = None,
    **options: Unpack[Deciding],
) -> Comparison:
    """Compares scores from 0 to 1, by task or by task and repetition. None and NaN are missing replies."""
    given = (a, b, *more)
    labels = next((own for own in map(labels_of, given) if own is not None), None)
    own_names = [getattr(side, "name", None) for side in given]
    if names is None:
        are_usable = all(isinstance(name, str) for name in own_names) and len(set(own_names)) == len(given)
        names = [str(name) if are_usable else chr(ord("a") + place) for place, name in enumerate(own_names)]
    if isinstance(names, str) or len(set(names)) != len(given):
        raise InputError(f"give {len(given)} different names, one for each side")
    sides = [
        (name, [row_of(task) for task in in_order(side, labels, f"`{name}`")])
        for name, side in zip(names, given, strict=True)
    ]
    groups = None
    if clusters is not None:
        groups = [None if is_missing(it) else str(it) for it in in_order(clusters, labels, "`clusters`")]
    ids = None if labels is None else [str(label) for label in labels]
    report = partial(_native.compare_scores, sides, ids, groups, json.dumps(plain(options, Deciding)))
    return Comparison(report(False), partial(report, True))
