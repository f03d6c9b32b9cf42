"""Lists the functions that a hook call runs, which build.rs has the linker place side by side.

cargo build --release && python3 bench/hook_layout.py [BINARY]

Needs valgrind and nm. Run it again when bench/hooks.py shows a loss; an old list does no harm.
"""

import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

from hooks import events
from measure import BENCH, PI_EVAL

# A generic function brings all of its instances along, which can cost more than it saves.
MAX_BYTES = 40_000


def stem(symbol: str) -> str:
    """A symbol without the parts that change from build to build."""
    return re.sub(r"17h[0-9a-f]{16}E.*|\.(part|llvm|constprop|isra).*|'\d+$", "", symbol)


def sizes(binary: Path) -> Counter[str]:
    table = subprocess.run(["nm", "--print-size", binary], check=True, capture_output=True, text=True).stdout
    total: Counter[str] = Counter()
    for size, symbol in re.findall(r"^\w+ (\w+) [tT] ([\w.$]+)$", table, re.MULTILINE):
        total[stem(symbol)] += int(size, 16)
    return total


def called(binary: Path, event: Path) -> set[str]:
    profile = event.with_name("profile")
    valgrind = ["valgrind", "--tool=callgrind", "--demangle=no", f"--callgrind-out-file={profile}"]
    hook = [*valgrind, str(binary), "hook", "claude-code"]
    subprocess.run(hook, input=event.read_bytes(), check=True, capture_output=True)
    return {stem(symbol) for symbol in re.findall(r"^c?fn=\(\d+\) (.+)$", profile.read_text(), re.MULTILINE)}


def main() -> None:
    binary = Path(sys.argv[1]).resolve() if len(sys.argv) > 1 else PI_EVAL
    size = sizes(binary)
    uses = Counter(name for _, event in events() for name in called(binary, event) if 0 < size[name] < MAX_BYTES)
    names = sorted(uses, key=lambda name: (-uses[name], name))
    (BENCH / "hook_layout.txt").write_text("".join(f"{name}\n" for name in names))


if __name__ == "__main__":
    main()
