"""A grader as a reward function."""

from __future__ import annotations

from . import _native
from ._errors import InputError, Notice

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence


class Reward:
    """Scores completions, in the form that TRL calls. It can be pickled."""

    def __init__(self, grader: str, columns: Mapping[str, str], fields: Mapping[str, object]) -> None:
        self.grader, self.columns, self.fields = grader, dict(columns), dict(fields)
        # Trainers log each reward under this name.
        self.__name__ = f"pi_eval_{grader}"
        _native.check_shared(grader, self.fields)

    def __call__(
        self, completions: Sequence[object], prompts: Sequence[object] | None = None, **data: object
    ) -> list[float | None]:
        """A score from 0 to 1 for each completion, or None where the data set's key is unusable."""
        each: dict[str, object] = {} if prompts is None else {"prompt": prompts}
        for field, column in self.columns.items():
            if column not in data:
                raise InputError(f"the data set has no column `{column}`, only {sorted(data)}; name one with column=")
            each[field] = data[column]
        scores, problem = _native.rewards(completions, self.grader, self.fields, each)
        if problem and not self.columns and None in scores:
            raise InputError(problem)
        if problem:
            import warnings

            warnings.warn(f"a completion was not graded: {problem}", Notice, stacklevel=2)
        return scores

    def __repr__(self) -> str:
        return f"reward({self.grader!r}, columns={self.columns!r}, **{self.fields!r})"


def reward(
    grader: str, column: str | None = None, *, columns: Mapping[str, str] | None = None, **fields: object
) -> Reward:
    """A reward function. `column` holds each key, `columns` name those of other fields, and `fields` hold for all."""
    return Reward(grader, {**({"expected": column} if column else {}), **(columns or {})}, fields)
