"""Builds the wheel with maturin, after putting the `pi-eval` binary among its scripts.

maturin packs a module or a binary, but not both. A Python script in the binary's place would start
far more slowly, which hooks cannot afford.
"""

import json
import os
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import maturin  # type: ignore[import-not-found, import-untyped, unused-ignore]
from maturin import build_sdist, get_requires_for_build_sdist, get_requires_for_build_wheel

__all__ = ["build_sdist", "build_wheel", "get_requires_for_build_sdist", "get_requires_for_build_wheel"]

SCRIPTS = Path(__file__).parent / "data/scripts"


def build_wheel(
    wheel_directory: str, config_settings: Mapping[str, Any] | None = None, metadata_directory: str | None = None
) -> str:
    profile = os.environ.get("PI_EVAL_PROFILE", "release")
    if not shutil.which("cargo"):
        raise SystemExit("building pi-eval needs Rust (https://rustup.rs); or install one of its wheels")
    # With the module's features, so that the crates that both use are compiled once.
    command = "cargo build --locked -p pi-eval -p pi-eval-python --features pi-eval-python/module --bin pi-eval"
    messages = subprocess.check_output(
        [*command.split(), "--profile", profile, "--message-format", "json-render-diagnostics"], text=True
    )
    binary = next(path for line in messages.splitlines() if (path := json.loads(line).get("executable")))
    SCRIPTS.mkdir(parents=True, exist_ok=True)
    copy = Path(shutil.copy(binary, SCRIPTS))
    arguments = [*maturin.get_maturin_pep517_args(config_settings), "--profile", profile]
    try:
        return str(maturin.build_wheel(wheel_directory, {"maturin.build-args": arguments}, metadata_directory))
    finally:
        copy.unlink()
