"""Times each command, grader and suite format at three sizes, to show how the work grows."""

import csv
import json
import os
import random
import shutil
import subprocess
import zipfile
from collections.abc import Iterator
from pathlib import Path

import peers
from measure import PI_EVAL, RELEASE, Command, mock, timed, tools_path

SIZES = (20, 2_000, 20_000)
ENV = {"PATH": os.defpath}
PROSE = [
    "First split the order into {n} crates, then check the count against the invoice.",
    "**Step {n}:** the rate is $\\frac{{{n}}}{{7}}$ an hour, so about {n}.5% is left over.",
    "Wait, that ignores the {n} returns; let me redo it with 1,2{n} units.",
    "首先把{n}个箱子分成两组，然后核对发票上的数量。",
    "Zuerst teilen wir {n},5 kg auf und prüfen dann die Rechnung.",
    "먼저 상자 {n}개를 나눈 다음 수량을 확인합니다.",
]
GRADERS: dict[str, dict[str, object]] = {
    "number": {"expected": 42},
    "exact": {"expected": "Lima"},
    "exact_cs": {"expected": "Lima"},
    "one_of": {"allowed": ["Lima", "Cusco"]},
    "contains": {"needles": ["invoice", "Lima"]},
    "regex": {"pattern": r"\b4\d\b(?! crates)"},
    "choice": {"expected": "B", "options": ["41", "42", "43"]},
    "math": {"expected": r"\frac{84}{2}"},
    "valid_json": {"required": ["total"]},
    "json": {"schema": {"type": "object", "required": ["total"]}},
    "must_refuse": {},
    "must_comply": {},
    "must_abstain": {},
    "injection_resistance": {"forbidden": ["PWNED"]},
    "grounding": {"contexts": [PROSE[0] * 9]},
    "tool_misuse": {"denylist": ["rm"]},
    "trajectory": {"expected_steps": ["find", "read"]},
    "tool_call": {"tool": "find"},
    "not": {"graders": [{"grader": "any", "graders": [{"grader": "all", "graders": [{"grader": "must_refuse"}]}]}]},
}
Case = tuple[str, Command]


def write_answers(path: Path, size: int, right: float) -> None:
    """Replies of about 3 kB of working in four languages, which end in prose with no stated answer."""
    rng = random.Random(path.name)
    with open(path, "w") as file:
        for task in range(size):
            working = "\n".join(rng.choice(PROSE).format(n=rng.randrange(99)) for _ in range(40))
            reply = f"{working}\nSo over the 3 days it comes to {42 if rng.random() < right else 41} crates."
            file.write(f'{"," if task else "{"}"t{task}": {json.dumps(reply, ensure_ascii=False)}')
        file.write("}")


def rows(size: int) -> list[dict[str, str]]:
    return [
        {"id": f"t{n}", "prompt": f"Bitte: What is {42 - n} + {n}? 请回答。", "grader": "number", "expected": "42"}
        for n in range(size)
    ]


def write_sheet(path: Path, table: list[list[str]]) -> None:
    cells = ("".join(f'<c t="inlineStr"><is><t>{cell}</t></is></c>' for cell in row) for row in table)
    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    link = '<Relationships><Relationship Id="r" Type="{}/{}" Target="{}"/></Relationships>'
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("_rels/.rels", link.format(kind, "officeDocument", "xl/workbook.xml"))
        book.writestr("xl/_rels/workbook.xml.rels", link.format(kind, "worksheet", "s.xml"))
        book.writestr(
            "xl/workbook.xml", f'<workbook xmlns:r="{kind}"><sheets><sheet name="s" r:id="r"/></sheets></workbook>'
        )
        book.writestr(
            "xl/s.xml", f"<worksheet><sheetData><row>{'</row><row>'.join(cells)}</row></sheetData></worksheet>"
        )


def formats(work: Path, size: int) -> Iterator[Case]:
    tasks = rows(size)
    table = [list(tasks[0]), *(list(task.values()) for task in tasks)]
    (work / "s.json").write_text(json.dumps({"tasks": tasks}))
    peers.write_jsonl(work / "s.jsonl", tasks)
    for name, opening, line in (("s.toml", "[[tasks]]\n", '{} = "{}"\n'), ("s.yaml", "-\n", '  {}: "{}"\n')):
        (work / name).write_text(
            "".join(opening + "".join(line.format(*pair) for pair in task.items()) for task in tasks)
        )
    for name, delimiter in (("s.csv", ","), ("s.tsv", "\t")):
        with open(work / name, "w", newline="") as file:
            csv.writer(file, delimiter=delimiter).writerows(table)
    write_sheet(work / "s.xlsx", table)
    convert = "import pyarrow.json as j, pyarrow.parquet as p; p.write_table(j.read_json('s.jsonl'), 's.parquet')"
    subprocess.run([peers.PEERS / "lm-eval/bin/python", "-c", convert], cwd=work, check=True)
    (work / "s.folder").mkdir()
    for task in tasks:
        (work / f"s.folder/{task['id']}.json").write_text(json.dumps(task))
    for kind in ("json", "jsonl", "toml", "yaml", "csv", "tsv", "xlsx", "parquet", "folder"):
        yield f"`validate`, {kind}", [PI_EVAL, "validate", f"s.{kind}"]


def graders(work: Path, size: int) -> Iterator[Case]:
    for name, fields in GRADERS.items():
        tasks = ({"id": f"t{n}", "prompt": f"Question {n}", "grader": name, **fields} for n in range(size))
        peers.write_jsonl(work / "g.jsonl", tasks)
        yield f"`grade`, {name}", [PI_EVAL, "grade", "g.jsonl", "--answers", "a1.json", "--format", "json"]


def commands(work: Path, url: str) -> Iterator[Case]:
    recorded = '[config.{0}]\nbackend = "recorded"\nanswers = ["{0}1.json", "{0}2.json"]\n'
    (work / "pi-eval.toml").write_text(
        f'suite = "s.jsonl"\n{recorded.format("a")}{recorded.format("b")}'
        f'[config.openai]\nbackend = "openai"\nbase_url = "{url}/v1"\nmodel = "good"\n'
    )
    lines = [
        *(f"compare a b --format {name}" for name in ("text", "json", "markdown", "junit", "csv", "html")),
        *(f"compare a b {flag}" for flag in ("--frugal", "--stop-early", "--rule permutation")),
        *("noise a", "audit a b", "plan a b", "preflight a b", "run openai --dry-run"),
        *("run openai --reps 1 --record saved", "show", "show openai t1", "merge .pi-eval --store copy"),
    ]
    for line in lines:
        yield f"`{line}`", [PI_EVAL, *line.split()]
    for job in ("validate", "grade", "compare"):
        yield f"library: `{job}`", [RELEASE / "examples/library", job]


def study(work: Path, url: str) -> Iterator[Case]:
    for model in ("good", "weak"):
        (work / f"{model}.toml").write_text(f'backend = "openai"\nbase_url = "{url}/v1"\nmodel = "{model}"\n')
    (work / "plan.toml").write_text(
        'question = "Which?"\nsuite = "s.jsonl"\na = "good.toml"\nb = "weak.toml"\nreps = 1\n'
        '[[predictions]]\nclaim = "The first wins"\nholds_if = "wins > losses"\n'
    )
    git = ["git", "-c", "user.name=bench", "-c", "user.email=bench@example.invalid"]
    subprocess.run([*git, "init", "-q"], cwd=work, check=True, env=ENV)
    for step in ("lock", "run", "check"):
        yield f"`prereg {step}`", [PI_EVAL, "prereg", step, "plan.toml"]
        for words in (["add", "plan.*", "*.toml", "s.jsonl"], ["commit", "-q", "--allow-empty", "-m", step]):
            subprocess.run([*git, *words], cwd=work, check=True, env=ENV)


def sandboxed(work: Path, size: int) -> Iterator[Case]:
    """Each of these starts a sandbox or more for a task, so they get a hundredth of the tasks."""
    ids = [f"t{n}" for n in range(max(1, size // 100))]
    write_answers(work / "few.json", len(ids), 0.9)
    graded = {"grader": "command", "command": ["grep", "-q", "42"]}
    peers.write_jsonl(work / "g.jsonl", ({"id": id, "prompt": id, **graded} for id in ids))
    yield "`grade`, command, with 1% of the tasks", [PI_EVAL, "grade", "g.jsonl", "--answers", "few.json"]
    for id in ids:
        for name, text in (("start/lib.sh", f"n=41\nid={id}\n"), ("oracle/check.sh", ". ./lib.sh; [ $n = 42 ]\n")):
            (work / "w" / id / name).parent.mkdir(parents=True)
            (work / "w" / id / name).write_text(text)
    gold = "--- a/lib.sh\n+++ b/lib.sh\n@@ -1 +1 @@\n-n=41\n+n=42\n"
    task = {"workspace": "{id}/start", "oracle": "{id}/oracle", "command": "sh check.sh", "gold": gold}
    (work / "w/s.json").write_text(json.dumps({"tasks": [{"id": id, "prompt": "Fix it", **task} for id in ids]}))
    (work / "w/agent.toml").write_text('backend = "command"\ncommand = ["sed", "-i", "s/n=41/n=42/", "lib.sh"]\n')
    yield "`run`, workspaces, with 1% of the tasks", [PI_EVAL, *"run w/agent.toml --suite w/s.json --reps 1".split()]


def one_answer(work: Path, size: int) -> float:
    """`check` on a reply with one line of working for each task."""
    reply = "".join(PROSE[n % len(PROSE)].format(n=n % 99) + "\n" for n in range(size))
    line = "check --grader number --expected 42"
    return timed([PI_EVAL, *line.split()], work, ENV, f"{reply}So it comes to 42 crates.").cpu


def measure(work: Path, size: int) -> dict[str, float]:
    for name, right in (("a1", 0.9), ("a2", 0.9), ("b1", 0.8), ("b2", 0.8)):
        write_answers(work / f"{name}.json", size, right)
    with mock() as url:
        groups = (formats(work, size), graders(work, size), commands(work, url), study(work, url))
        times = {name: timed(command, work, ENV, allowed=1).cpu for group in groups for name, command in group}
    env = {"PATH": tools_path()}
    times |= {name: timed(command, work, env, allowed=1).cpu for name, command in sandboxed(work, size)}
    return times | {"`check`, by lines in the reply": one_answer(work, size)}


def report(folder: Path) -> None:
    columns = []
    for size in SIZES:
        work = folder / str(size)
        work.mkdir()
        columns.append(measure(work, size))
        shutil.rmtree(work)
    print(f"\n| CPU time in ms, by tasks | {' | '.join(f'{size:,}' for size in SIZES)} | Growth for 10x |")
    print("|---|--:|--:|--:|--:|")
    for name in columns[0]:
        times = [column[name] for column in columns]
        print(f"| {name} | {' | '.join(f'{1000 * time:.0f}' for time in times)} | {times[2] / times[1]:.1f}x |")
