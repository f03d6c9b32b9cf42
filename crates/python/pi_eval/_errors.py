"""Exceptions, each with what the CLI would have said."""

from __future__ import annotations


class Error(Exception):
    """Why there is no result. `problems` are the faults in a file, and `refusals` the checks that failed."""

    exit_code = 2

    def __init__(
        self,
        message: str,
        problems: list[dict[str, object]] | None = None,
        refusals: list[dict[str, object]] | None = None,
    ) -> None:
        super().__init__(message)
        self.problems = problems or []
        self.refusals = refusals or []


class InputError(Error, ValueError):
    """An argument or a file is wrong."""


class Refused(Error):
    """The run would not be what its label says, or its tasks fail their own proofs."""

    exit_code = 3


class Incomplete(Error):
    """Replies could not be had now. Those that arrived are stored."""

    exit_code = 4


class GateFailed(AssertionError):
    """A gate did not pass. The message is the report."""


class Notice(UserWarning):
    """Something that was inferred or passed over."""


def from_failure(text: str) -> Error:
    import json

    failure = json.loads(text)
    kind = {"refused": Refused, "incomplete": Incomplete}.get(failure["status"], InputError)
    return kind(failure["error"].removeprefix("error: "), failure["problems"], failure["refusals"])
