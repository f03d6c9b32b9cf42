"""Results: figures to read, the CLI's text, its page, and rows."""

from __future__ import annotations

import html
import json
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from . import _native
from ._errors import GateFailed

Verdict = Literal["a_better", "b_better", "equivalent", "cannot_tell"]


@dataclass(frozen=True)
class Side:
    """One config's figures."""

    name: str
    pass_rate: float | None
    mean_score: float | None
    graded: int
    missing: dict[str, int]
    cost_usd: float | None
    input_tokens: int | None
    output_tokens: int | None
    first_error: str | None


def side_of(data: dict[str, Any]) -> Side:
    figures = {name: data[name] for name in Side.__dataclass_fields__}
    return Side(**{**figures, "cost_usd": None if data["cost_usd"] is None else float(data["cost_usd"])})


def range_of(ends: list[float] | None) -> tuple[float, float] | None:
    return None if ends is None else (ends[0], ends[1])


class Result:
    def __init__(self, report: _native.Report, in_detail: Callable[[], _native.Report] | None = None) -> None:
        self._report, self._in_detail = report, in_detail
        #: All that `--format json` gives.
        self.data: dict[str, Any] = json.loads(report.write("json"))
        #: What the CLI would exit with.
        self.exit_code: int = report.exit_code()

    @cached_property
    def _detailed(self) -> _native.Report:
        return self._in_detail() if self._in_detail else self._report

    def write(self, format: str) -> str:
        """The result as `text`, `json`, `jsonl`, `markdown`, `html`, `junit` or `csv`."""
        return self._detailed.write(format)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes it in the format that the file's extension stands for."""
        Path(path).write_text(self.write(os.fspath(path)), encoding="utf-8")

    def rows(self) -> list[dict[str, Any]]:
        """One for each reply, ready for `pandas.DataFrame`."""
        return [json.loads(line) for line in self.write("jsonl").split("\n") if line]

    def assert_passed(self) -> None:
        """Raises `GateFailed`, an `AssertionError`, unless the CLI would exit with 0."""
        __tracebackhide__ = True
        if self.exit_code:
            raise GateFailed(str(self))

    def __repr__(self) -> str:
        return self._report.write("text").rstrip("\n")

    def _repr_html_(self) -> str:
        # In a frame of its own, so that the page and the notebook cannot restyle or script each other.
        page = html.escape(self.write("html"))
        return f'<iframe sandbox="allow-scripts" title="pi-eval report" style="{FRAME}" srcdoc="{page}"></iframe>'


FRAME = "width: 100%; height: 44rem; border: 0"


class Run(Result):
    """One config's grades."""

    def __init__(self, report: _native.Report) -> None:
        super().__init__(report)
        self.config: Side = side_of(self.data["config"])
        self.pass_rate: float | None = self.config.pass_rate
        #: The 95% interval for the pass rate.
        self.interval: tuple[float, float] | None = range_of(self.data.get("interval"))
        self.passed: int = self.data["passed"]
        self.failed: int = self.data["failed"]
        self.missing: int = self.data["missing"]


class Comparison(Result):
    """The first side, `a`, against the second, `b`. With more sides, see `ranking` and `data`."""

    def __init__(self, report: _native.Report, in_detail: Callable[[], _native.Report] | None = None) -> None:
        super().__init__(report, in_detail)
        pair = self.data.get("comparisons", [self.data])[0]
        self.a: Side = side_of(pair["a"])
        self.b: Side = side_of(pair["b"])
        self.verdict: Verdict = pair["verdict"]
        #: Why the verdict is `cannot_tell`.
        self.reason: str | None = pair["reason"]
        #: The name of the side that is better, if one is.
        self.winner: str | None = {"a_better": self.a.name, "b_better": self.b.name}.get(self.verdict)
        #: The mean score of `a` less that of `b`, and its 95% interval.
        self.difference: float | None = pair["difference"]
        self.interval: tuple[float, float] | None = range_of(pair["interval"])
        self.wins: int = pair["wins"]
        self.losses: int = pair["losses"]
        #: The sign test's. The verdict also draws on the test over all tasks.
        self.p: float = pair["p"]
        self.cost_ratio: float | None = pair["cost_ratio"]
        #: With three or more sides, each with `name`, `mean_score`, `cost_usd` and `could_be_best`.
        self.ranking: list[dict[str, Any]] = self.data.get("ranking", [])
