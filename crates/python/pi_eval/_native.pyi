from collections.abc import Callable, Iterable
from typing import Self, final

__all__ = [
    "VERSION",
    "Grade",
    "Report",
    "after_fork",
    "before_fork",
    "check_shared",
    "compare_scores",
    "execute",
    "grade",
    "grade_many",
    "rewards",
    "set_own_files",
]

VERSION: str

@final
class Grade:
    """The verdict on one reply. It is true if the reply passed."""

    def __new__(
        cls,
        passed: bool,
        score: float,
        extracted: str | None = None,
        detail: str = ...,
        no_answer: bool = False,
        error: bool = False,
    ) -> Self: ...
    @property
    def passed(self) -> bool: ...
    @property
    def score(self) -> float: ...
    @property
    def extracted(self) -> str | None: ...
    @property
    def detail(self) -> str: ...
    @property
    def no_answer(self) -> bool: ...
    @property
    def error(self) -> bool:
        """The grader itself failed, so the reply is neither right nor wrong."""

    def __bool__(self) -> bool: ...

@final
class Report:
    def write(self, format: str) -> str: ...
    def exit_code(self) -> int: ...

def grade(reply: object, *, grader: str, prompt: object = None, **fields: object) -> Grade:
    """Grades one reply. The other arguments are the grader's fields, such as `expected`."""

def grade_many(replies: Iterable[object], *, grader: str, **fields: object) -> list[Grade]:
    """Grades replies on all cores. A field, or `prompt`, may be a list with a value for each reply."""

def check_shared(grader: str, shared: dict[str, object]) -> None: ...
def rewards(
    replies: Iterable[object], grader: str, shared: dict[str, object], each: dict[str, object]
) -> tuple[list[float | None], str | None]: ...
def execute(
    request: str,
    starts: list[Callable[..., None]],
    check: Callable[[str, str], tuple[bool, float, str]] | None,
    progress: object,
) -> Report: ...
def compare_scores(
    sides: list[tuple[str, list[list[float | None]]]],
    ids: list[str] | None,
    clusters: list[str | None] | None,
    deciding: str,
    in_detail: bool,
) -> Report: ...
def set_own_files(files: list[str]) -> None: ...
def before_fork() -> None: ...
def after_fork() -> None: ...
