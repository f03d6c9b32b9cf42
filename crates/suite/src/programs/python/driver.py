"""Runs a reply's code and then its tests.

With no argument it takes one trial from standard input. Given a system call filter it takes
many, and forks for each: only the fork reads the trial, so this process never changes.
"""

from __future__ import annotations

import gc
import importlib
import json
import os
import random
import select
import sys
import time
import types
from collections.abc import Callable
from typing import Any, NoReturn

HEADER_BYTES = 48
LONGEST_VERDICT = 4096
COMMON_MODULES = "bisect collections copy functools heapq itertools math operator re string typing"


def compiled(readings: list[list[str]]) -> list[types.CodeType]:
    faults = []
    for pieces in readings:
        try:
            return [compile(piece, "<reply>", "exec", dont_inherit=True) for piece in pieces]
        except SyntaxError as fault:
            faults.append(fault)
    raise faults[0]


def described(fault: BaseException, tests: str) -> str:
    line, trace = "", fault.__traceback__
    while trace:
        if trace.tb_frame.f_code.co_filename == "<tests>":
            line = tests.split("\n")[trace.tb_lineno - 1].strip()
        trace = trace.tb_next
    said = str(fault)[:200]
    return type(fault).__name__ + (f": {said}" if said else "") + (f" at `{line}`" if line else "")


def judge(trial: dict[str, Any], out: int) -> NoReturn:
    """Writes the trial's token only at the end, so that an early exit is no pass."""
    write, leave, run, token = os.write, os._exit, exec, trial.pop("token")
    module = sys.modules["solution"] = types.ModuleType("solution")
    random.seed(0)
    try:
        tests = compile(trial["tests"], "<tests>", "exec", dont_inherit=True)
        for piece in [*compiled(trial["readings"]), tests]:
            run(piece, module.__dict__)
        verdict = f"{token} passed"
    except BaseException as fault:
        verdict = f"{token} failed {described(fault, trial['tests'])}"
    write(out, ("\n" + " ".join(verdict.split())[:1000] + "\n").encode(errors="replace"))
    leave(0)


def silence() -> None:
    nothing = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(nothing, stream)


def read_exactly(count: int) -> bytes:
    parts = []
    while count and (part := os.read(0, count)):
        parts.append(part)
        count -= len(part)
    return b"".join(parts)


def restrictor(rules: bytes) -> Callable[[int], bool]:
    """A function that limits this process's memory, and then its system calls."""
    import ctypes
    import resource

    class Filter(ctypes.Structure):
        _fields_ = (("length", ctypes.c_ushort), ("rules", ctypes.c_char_p))

    prctl, program = ctypes.CDLL(None).prctl, Filter(len(rules) // 8, rules)
    prctl.argtypes = [ctypes.c_int] + [ctypes.c_ulong] * 4
    no_new_privileges, set_seccomp, with_filter = 38, 22, 2

    def restrict(mib: int) -> bool:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_DATA, (mib << 20, mib << 20))
        return not (
            prctl(no_new_privileges, 1, 0, 0, 0) or prctl(set_seccomp, with_filter, ctypes.addressof(program), 0, 0)
        )

    return restrict


def serve(rules: bytes) -> None:
    restrict = restrictor(rules)
    for name in COMMON_MODULES.split():
        importlib.import_module(name)
    gc.freeze()
    while header := read_exactly(HEADER_BYTES):
        length, milliseconds, mib = map(int, header.split())
        ours, theirs = os.pipe()
        child = os.fork()
        if not child:
            trial = json.loads(read_exactly(length))
            silence()
            if restrict(mib):
                judge(trial, theirs)
            os._exit(0)
        os.close(theirs)
        said, deadline = b"", time.monotonic() + milliseconds / 1000
        while in_time := bool(select.select([ours], [], [], max(0, deadline - time.monotonic()))[0]):
            part = os.read(ours, LONGEST_VERDICT)
            said += part
            if not part or len(said) > LONGEST_VERDICT:
                break
        os.kill(child, 9)
        os.waitpid(child, 0)
        os.close(ours)
        text = said.decode(errors="replace") if in_time else None
        os.write(1, json.dumps(text).encode() + b"\n")


if sys.argv[1:]:
    serve(bytes.fromhex(sys.argv[1]))
else:
    given, verdicts = json.load(sys.stdin.buffer), os.dup(1)
    silence()
    judge(given, verdicts)
