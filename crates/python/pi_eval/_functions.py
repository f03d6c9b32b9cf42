"""Calls the user's functions: those that answer, and those that grade."""

from __future__ import annotations

import asyncio
import inspect
import json
import re
import threading
from collections.abc import Awaitable, Callable, Iterable
from concurrent.futures import Future
from numbers import Real
from typing import Any, Protocol, cast

from ._errors import InputError
from ._native import Grade

PARTS = ("prompt", "system", "messages", "tools", "rep")


class Outcome(Protocol):
    def returned(self, value: object) -> None: ...
    def failed(self, what: str) -> None: ...


def name_of(function: Callable[..., object]) -> str:
    inner = getattr(function, "func", function)
    return str(getattr(inner, "__name__", type(inner).__name__)).strip("<>")


def parameters(function: Callable[..., object]) -> list[inspect.Parameter]:
    try:
        found = inspect.signature(function).parameters.values()
    except ValueError:
        return []
    return [it for it in found if it.kind not in (it.VAR_POSITIONAL, it.VAR_KEYWORD)]


class Loop:
    """An event loop on a thread of its own, as the caller's may be busy or absent."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.loop: asyncio.AbstractEventLoop | None = None
        self.thread: threading.Thread | None = None

    def start(self, work: Awaitable[object], outcome: Outcome) -> Future[None]:
        async def finish() -> None:
            try:
                outcome.returned(await work)
            except Exception as error:
                outcome.failed(f"raised {error!r}")

        with self.lock:
            # One loop serves every call, since clients bind themselves to the first that they see.
            if not (self.loop and self.thread and self.thread.is_alive()):
                self.loop = asyncio.new_event_loop()
                self.thread = threading.Thread(target=self.loop.run_forever, daemon=True)
                self.thread.start()
            return asyncio.run_coroutine_threadsafe(finish(), self.loop)


LOOP = Loop()


class Answerer:
    """A function that is a side. Its first parameter gets the prompt, unless it is named for another part."""

    def __init__(self, name: str, function: Callable[..., object]) -> None:
        self.name, self.function = name, function
        found = parameters(function)
        self.first = found[0].name if found and found[0].name in PARTS else "prompt"
        self.named = [it.name for it in found[1:] if it.name in PARTS]
        if needed := [it.name for it in found[1:] if it.name not in PARTS and it.default is it.empty]:
            raise InputError(f"`{name}` needs `{needed[0]}`, but a function gets only {', '.join(PARTS)}")
        self.pending: set[Future[None]] = set()

    def described(self) -> dict[str, object]:
        inner = getattr(self.function, "func", self.function)
        place = f"{getattr(inner, '__module__', '')}.{getattr(inner, '__qualname__', type(inner).__qualname__)}"
        reads = {part: part in (self.first, *self.named) for part in ("system", "messages", "tools")}
        return {"name": self.name, "identity": f"{self.name} ({place})", "reads": reads}

    def __call__(self, request: str, outcome: Outcome) -> None:
        if inspect.iscoroutinefunction(self.function):
            self.answer(request, outcome)
        else:
            threading.Thread(target=self.answer, args=(request, outcome), daemon=True).start()

    def answer(self, request: str, outcome: Outcome) -> None:
        parts = json.loads(request)
        try:
            reply = self.function(parts[self.first], **{name: parts[name] for name in self.named})
            if inspect.isgenerator(reply):
                reply = "".join(cast("Iterable[str]", reply))
        except BaseException as error:
            outcome.failed(f"raised {error!r}")
            return
        if inspect.isawaitable(reply):
            future = LOOP.start(reply, outcome)
            self.pending.add(future)
            future.add_done_callback(self.pending.discard)
        else:
            outcome.returned(reply)

    def cancel(self) -> None:
        for future in list(self.pending):
            future.cancel()


def slug(heading: str) -> str:
    return re.sub(r"\W+", "_", heading).strip("_").lower()


class Checker:
    """A function that is a grader. It gets the reply, and by name `expected`, `prompt` or any column."""

    def __init__(self, function: Callable[..., object]) -> None:
        self.function, self.others = function, parameters(function)[1:]

    def __call__(self, reply: str, task: str) -> tuple[bool, float, str]:
        known = {slug(name): value for name, value in json.loads(task).items()}
        if lacking := [it.name for it in self.others if slug(it.name) not in known and it.default is it.empty]:
            raise LookupError(f"the task has no `{lacking[0]}`, only {', '.join(known)}")
        result = self.function(reply, **{it.name: known[slug(it.name)] for it in self.others if slug(it.name) in known})
        if isinstance(result, Grade):
            if result.error:
                raise RuntimeError(result.detail)
            return result.passed, result.score, result.detail
        score: Any = result.item() if hasattr(result, "item") else result
        if not isinstance(score, Real):
            raise TypeError(f"it returned {result!r}, and not True, False, a score or a Grade")
        return float(score) >= 1, float(score), f"{name_of(self.function)} gave {score}"
