"""Fails if a crate pulls in what it must not, or if two modules import each other.

A parent and its own descendants may. Run it at the top of the repository.
"""

import re
import subprocess
import sys
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

Module = tuple[str, ...]

NETWORK = {"reqwest", "hyper", "rustls", "tokio"}
LEAVES = {f"pi-eval-{name}" for name in ("shell", "hooks", "gate", "review", "debate")}
# The arguments of `cargo tree`, and the packages that must not appear in it.
FORBIDDEN = {
    "-p pi-eval-report": NETWORK | {"pi-eval-runner", "pi-eval-grader"},
    "-p pi-eval-grader": NETWORK | {"pi-eval-process", "process-wrap"},
    "-p pi-eval-config": NETWORK,
    "-p pi-eval-gate": NETWORK,
    "-p pi-eval --no-default-features": NETWORK | {"clap"},
    "-p pi-eval --no-default-features --features run": LEAVES | {"clap"},
}
USE = re.compile(r"^ *(?:pub\S* )?use ([^;]+);", re.MULTILINE)
INLINE_PATH = re.compile(r"\b(?:crate|super)(?:::\w+)+")


def forbidden_packages() -> Iterator[str]:
    for arguments, forbidden in FORBIDDEN.items():
        command = ["cargo", "tree", "--edges", "normal", "--prefix", "none", *arguments.split()]
        tree = subprocess.check_output(command, text=True)
        for package in sorted(forbidden & {line.split()[0] for line in tree.splitlines()}):
            yield f"`cargo tree {arguments}` has {package}"


def paths_in(tree: str) -> list[str]:
    """`a::{b, c::{d}}` is `a::b` and `a::c::d`."""
    while group := re.search(r"([\w:]*)\{([^{}]*)\}", tree):
        items = [group[1] + item.strip() for item in group[2].split(",") if item.strip()]
        tree = tree[: group.start()] + ", ".join(items) + tree[group.end() :]
    return [path.strip().removesuffix("::self") for path in tree.split(",")]


class Crate:
    """The modules below one root, without their comments and unit tests."""

    def __init__(self, root: Path) -> None:
        self.code: dict[Module, str] = {}
        for file in root.rglob("*.rs"):
            parts = file.relative_to(root).with_suffix("").parts
            if "tests" not in parts and not (root / parts[0] / "main.rs").exists():
                module = parts[:-1] if parts[-1] in ("mod", "lib", "main") else parts
                code = file.read_text().split("#[cfg(test)]\nmod tests {")[0]
                self.code[module] = re.sub("//.*", "", code)

    def uses(self, module: Module) -> list[str]:
        return [path for tree in USE.findall(self.code[module]) for path in paths_in(tree)]

    def owner(self, module: Module, path: str) -> Module | None:
        """The module that defines what `path` names there, re-exports followed. None if outside."""
        steps = path.split(" as ")[0].split("::")
        if steps[0] not in ("crate", "self", "super") and (*module, steps[0]) not in self.code:
            return None
        for at, step in enumerate(steps):
            if step in ("crate", "self", "super"):
                module = {"crate": (), "self": module, "super": module[:-1]}[step]
            elif (*module, step) in self.code:
                module = (*module, step)
            else:
                again = [use for use in self.uses(module) if re.split("::| as ", use)[-1] == step]
                rest = "".join(f"::{later}" for later in steps[at + 1 :])
                return self.owner(module, again[0].split(" as ")[0] + rest) if again else module
        return module

    def cycle(self) -> list[str]:
        """Siblings that import each other, counting what their descendants import as theirs."""
        graph: TopologicalSorter[str] = TopologicalSorter()
        for module, code in self.code.items():
            for path in self.uses(module) + INLINE_PATH.findall(USE.sub("", code)):
                other = self.owner(module, path) or ()
                parted = [at for at, (a, b) in enumerate(zip(module, other, strict=False)) if a != b]
                for at in parted[:1]:
                    graph.add("::".join(module[: at + 1]), "::".join(other[: at + 1]))
        try:
            graph.prepare()
        except CycleError as error:
            return list(error.args[1])
        return []


def main() -> int:
    faults = list(forbidden_packages())
    for root in [*sorted(Path("crates").glob("*/src")), Path("src"), Path("src/cli")]:
        if cycle := Crate(root).cycle():
            faults.append(f"{root}: these import each other: {' < '.join(cycle)}")
    print("\n".join(faults), end="\n" if faults else "", file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
