"""Installs and drives the peer harnesses, each with its fastest documented settings.

They live in $PEERS (default: "peers" in the system's temporary folder), and run with an empty
environment and dummy keys.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Protocol

from measure import Command

PEERS = Path(os.environ.get("PEERS") or Path(tempfile.gettempdir(), "peers")).resolve()
PATH = os.pathsep.join([str(PEERS / "node/bin"), os.environ["PATH"]])
PYTHON_PINS = {
    "inspect": ["inspect-ai==0.3.299", "openai==3.77.0"],
    "lm-eval": ["lm-eval[api]==0.4.13"],
}
QUIET = [
    "DO_NOT_TRACK",
    "HF_DATASETS_OFFLINE",
    "HF_HUB_DISABLE_TELEMETRY",
    "HF_HUB_OFFLINE",
    "NO_COLOR",
    "PROMPTFOO_DISABLE_DEBUG_LOG",
    "PROMPTFOO_DISABLE_REMOTE_GENERATION",
    "PROMPTFOO_DISABLE_SHARING",
    "PROMPTFOO_DISABLE_TELEMETRY",
    "PROMPTFOO_DISABLE_UPDATE",
    "TQDM_DISABLE",
]
INSPECT_TASK = """\
from inspect_ai import Task, task
from inspect_ai.dataset import json_dataset
from inspect_ai.scorer import match
from inspect_ai.solver import generate

@task
def arith():
    return Task(dataset=json_dataset("tasks.jsonl"), solver=generate(), scorer=match(numeric=True))
"""
# As a library it can skip indexing its 14,000 bundled task files.
LM_EVAL_SCRIPT = """\
import json, sys, lm_eval
from lm_eval.tasks import TaskManager

out = lm_eval.simple_evaluate(
    "local-chat-completions", sys.argv[1], tasks=[json.load(open("arith.yaml"))],
    apply_chat_template=True, task_manager=TaskManager(include_defaults=False))
json.dump(out, open("results.json", "w"), default=str)
"""


def install() -> None:
    """Installs the peers that are not yet there."""
    for name, pins in PYTHON_PINS.items():
        if not (PEERS / name / "bin" / name).exists():
            subprocess.run([sys.executable, "-m", "venv", PEERS / name], check=True)
            subprocess.run([PEERS / name / "bin/pip", "install", "-q", *pins], check=True)
    if not (PEERS / "node").exists():
        create = ["micromamba", "create", "-qy", "-p", str(PEERS / "node"), "-c", "conda-forge"]
        subprocess.run([*create, "nodejs=24.16.0"], check=True)
    if not Promptfoo.program.exists():
        flags = [
            "--prefix",
            str(PEERS / "promptfoo"),
            "--no-audit",
            "--no-fund",
            "--ignore-scripts",
        ]
        command = ["npm", "install", *flags, "promptfoo@0.126.0"]
        subprocess.run(command, check=True, env={**os.environ, "PATH": PATH})


def environment(name: str, mock: str) -> dict[str, str]:
    home = PEERS / "home" / name  # Kept between runs, so that first-use work is not timed.
    home.mkdir(parents=True, exist_ok=True)
    keys = {"OPENAI_API_KEY": "dummy", "MOCK_API_KEY": "dummy"}
    # promptfoo posts one event even when opted out; as its proxy, the mock refuses that.
    proxy = {"HTTPS_PROXY": mock, "NO_PROXY": "127.0.0.1"}
    quiet = dict.fromkeys(QUIET, "1")
    return {"PATH": PATH, "HOME": str(home), "LANG": "C.UTF-8", **keys, **proxy, **quiet}


def write_jsonl(path: Path, rows: Iterable[object]) -> None:
    with open(path, "w") as file:
        file.writelines(json.dumps(row, separators=(",", ":")) + "\n" for row in rows)


def read_json(path: Path) -> Any:
    return json.loads(path.read_text())


class Harness(Protocol):
    """Prepares a folder that holds `tasks.jsonl`, and gives the commands to run there."""

    def run(self, work: Path, url: str, concurrency: int) -> Command: ...

    def regrade(self, work: Path) -> Command | None: ...

    def pass_rate(self, work: Path, env: dict[str, str]) -> float: ...


class Inspect:
    program = PEERS / "inspect/bin/inspect"

    def run(self, work: Path, url: str, concurrency: int) -> Command:
        (work / "arith.py").write_text(INSPECT_TASK)
        model = f"--model openai-api/mock/good --model-base-url {url}"
        quiet = "--display none --no-log-realtime --no-score-display --ctl-server false"
        limit = f"--max-connections {concurrency}" if concurrency else ""
        line = f"eval arith.py {model} {limit} --log-dir out {quiet}"
        return [self.program, *line.split()]

    def regrade(self, work: Path) -> Command:
        flags = ["--action", "overwrite", "--overwrite", "--display", "none"]
        return [self.program, "score", max(work.glob("out/*_arith_*")), *flags]

    def pass_rate(self, work: Path, env: dict[str, str]) -> float:
        log = max(work.glob("out/*_arith_*"))
        dump = subprocess.check_output([self.program, "log", "dump", "--header-only", log], env=env)
        return float(json.loads(dump)["results"]["scores"][0]["metrics"]["accuracy"]["value"])


class LmEval:
    def run(self, work: Path, url: str, concurrency: int) -> Command:
        steps = [
            {"function": "regex", "regex_pattern": r"ANSWER: (\d+)"},
            {"function": "take_first"},
        ]
        metric = {"metric": "exact_match", "aggregation": "mean", "higher_is_better": True}
        task = {
            "task": "arith",
            "dataset_path": "json",
            "dataset_kwargs": {"data_files": {"test": "tasks.jsonl"}},
            "test_split": "test",
            "output_type": "generate_until",
            "doc_to_text": "input",
            "doc_to_target": "target",
            "generation_kwargs": {"until": []},
            "filter_list": [{"name": "answer", "filter": steps}],
            "metric_list": [metric],
        }
        (work / "arith.yaml").write_text(json.dumps(task))
        (work / "run.py").write_text(LM_EVAL_SCRIPT)
        model = f"model=good,base_url={url}/chat/completions,num_concurrent={concurrency}"
        return [PEERS / "lm-eval/bin/python", "run.py", model]

    def regrade(self, work: Path) -> None:
        """It has no command for this."""

    def pass_rate(self, work: Path, env: dict[str, str]) -> float:
        return float(read_json(work / "results.json")["results"]["arith"]["exact_match,answer"])


class Promptfoo:
    program = PEERS / "promptfoo/node_modules/.bin/promptfoo"
    line = "eval -c config.json -o results.json --no-cache --no-table --no-progress-bar --no-share --no-write"

    def run(self, work: Path, url: str, concurrency: int) -> Command:
        tests = (
            {
                "description": task["id"],
                "vars": {"input": task["input"]},
                "assert": [{"type": "regex", "value": f"ANSWER: {task['target']}$"}],
            }
            for task in map(json.loads, (work / "tasks.jsonl").read_text().splitlines())
        )
        write_jsonl(work / "tests.jsonl", tests)
        provider = {"id": "openai:chat:good", "config": {"apiBaseUrl": url}}
        config = {"prompts": ["{{input}}"], "tests": "file://tests.jsonl", "providers": [provider]}
        (work / "config.json").write_text(json.dumps(config))
        return [self.program, *self.line.split(), "-j", concurrency]

    def regrade(self, work: Path) -> Command:
        rows = read_json(work / "results.json")["results"]["results"]
        tests = ({**row["testCase"], "providerOutput": row["response"]["output"]} for row in rows)
        write_jsonl(work / "tests.jsonl", tests)
        (work / "results.json").unlink()
        return [self.program, *self.line.split(), "-j", 64]

    def pass_rate(self, work: Path, env: dict[str, str]) -> float:
        stats = read_json(work / "results.json")["results"]["stats"]
        return float(stats["successes"] / (stats["successes"] + stats["failures"] + stats["errors"]))


HARNESSES: dict[str, Harness] = {
    "lm-eval": LmEval(),
    "inspect": Inspect(),
    "promptfoo": Promptfoo(),
}
