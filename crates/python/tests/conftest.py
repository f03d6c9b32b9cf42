import json
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    return tmp_path


@pytest.fixture
def cli():
    """Runs the wheel's own command, and gives its output."""

    def run(*words, as_json=True):
        command = [Path(sys.executable).parent / "pi-eval", *map(str, words), *["--format", "json"] * as_json]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.stdout, done.stderr
        return json.loads(done.stdout) if as_json else done.stdout

    return run


@pytest.fixture
def sums():
    return [{"id": f"t{n}", "prompt": f"Double {n}.", "grader": "number", "expected": 2 * n} for n in range(1, 21)]
