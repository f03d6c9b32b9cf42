"""Stands in for Python, and logs the start of an oracle's script and an end of its own making."""

import os
import runpy
import sys
import types

HERE = os.path.dirname(os.path.abspath(__file__))
FLAGS = "bBEIOPqsSu"
JUDGING_WORDS = ("assert", "exit", "raise")


def log(sign: str) -> None:
    with open(os.path.join(HERE, "log"), "a") as file:
        file.write(sign)


def is_oracles(path: str) -> bool:
    with open(os.path.join(HERE, "scripts"), "rb") as file:
        return os.fsencode(os.path.basename(path)) in file.read().split(b"\n")


def become_python(*arguments: str) -> None:
    os.execv(sys.executable, [sys.executable, *arguments])


def is_foreign(trace: "types.TracebackType | None") -> bool:
    """Whether the innermost frame that is not a library's is in the code under test."""
    root, found = os.environ.get("PI_EVAL_COPY", os.getcwd()) + os.sep, False
    while trace:
        file = trace.tb_frame.f_code.co_filename
        if not file.startswith("<") and os.path.abspath(file).startswith(root):
            found = not is_oracles(file)
        trace = trace.tb_next
    return found


def run(code: "str | None") -> None:
    folder = "" if code is not None else os.path.dirname(os.path.realpath(sys.argv[0]))
    if sys.path[0] == HERE:
        sys.path[0] = folder
    log("+")
    try:
        if code is None:
            runpy.run_path(os.path.abspath(sys.argv[0]), run_name="__main__")
        else:
            sys.modules["__main__"] = main = types.ModuleType("__main__")
            exec(compile(code, "<string>", "exec"), vars(main))
    except BaseException as stop:
        if not (isinstance(stop, SystemExit) and not stop.code and is_foreign(stop.__traceback__)):
            log("-")
        raise
    log("-")


def main() -> None:
    words = sys.argv[1:]
    is_flag = [len(word) > 1 and word[0] == "-" and not word[1:].strip(FLAGS) for word in words]
    count = (is_flag + [False]).index(False)
    first, *rest = words[count:] or ["-"]
    code = rest.pop(0) if first == "-c" and rest else None
    # Inline code with none of these words only prints, and its caller does the judging.
    judges = any(word in code for word in JUDGING_WORDS) if code else is_oracles(first)
    if not (judges or first == "-"):
        become_python(*words)
    if count:
        become_python(*words[:count], __file__, *words[count:] or ["-"])
    sys.argv = [first, *rest]
    run(sys.stdin.read() if first == "-" else code)


main()
