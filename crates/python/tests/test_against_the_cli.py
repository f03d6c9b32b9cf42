"""The module and the command agree on outside data, which PI_EVAL_SHARED names."""

import csv
import itertools
import json
import os
from collections import defaultdict
from pathlib import Path

import pi_eval
import pytest

DATA = Path(os.environ["PI_EVAL_SHARED"]) / "data"
FIGURES = ("verdict", "reason", "wins", "losses", "p", "interval", "difference", "decided_by")


def figures(data):
    return [data[name] for name in FIGURES]


@pytest.mark.parametrize("name", ["cases", "cases-2", "evouna-tq", "gsm8k", "hardverify", "mmlu-pro", "xstest"])
def test_grades(name, cli):
    cases = [json.loads(line) for line in (DATA / f"grader-cases/{name}.jsonl").open()]
    tasks = [{**case["task"], "id": case["id"], "prompt": case.get("prompt") or "-"} for case in cases]
    Path("s.json").write_text(json.dumps(tasks))
    Path("r.json").write_text(json.dumps({case["id"]: case["reply"] for case in cases}))
    theirs = {it["id"]: (it["passed"], it["score"]) for it in cli("grade", "s.json", "--answers", "r.json")["results"]}
    for case, task in zip(cases, tasks, strict=True):
        grade = pi_eval.grade(case["reply"], prompt=task["prompt"], **case["task"])
        # In a file of answers, an empty one is missing.
        expected = theirs[case["id"]] if case["reply"].strip() else (False, 0)
        assert (grade.passed, grade.score) == expected, case["id"]


@pytest.mark.parametrize(
    ("sides", "name"),
    [
        (("think-high", "think-off"), "combined-100-lastline"),
        (("think-high", "think-off"), "combined-100-full"),
        *(((f"haiku-{reps}", f"sonnet-{reps}"), "combined-159-cents") for reps in ("1-3", "4-6", "1-6")),
    ],
)
def test_published_verdicts(sides, name, cli):
    runs = DATA / "published-runs"
    configs, suite = [runs / f"configs/{side}.toml" for side in sides], runs / f"suites/{name}.json"
    result = pi_eval.compare(*configs, suite=suite)
    assert result.data == cli("compare", *configs, "--suite", suite)
    scores = defaultdict(lambda: defaultdict(list))
    for row in result.rows():
        scores[row["config"]][row["id"]].append(row["score"])
    assert figures(pi_eval.compare_scores(*(scores[side] for side in sides)).data) == figures(result.data)


def test_verdicts_on_real_outcomes(cli):
    rows = list(csv.DictReader((DATA / "gsm8k-outcomes/outcomes.csv").open()))
    sides = {name: [int(row[name]) for row in rows] for name in list(rows[0])[1:]}
    Path("s.json").write_text(json.dumps([{"id": n, "prompt": f"Q{n}", "answer": 1} for n in range(len(rows))]))
    for name, scores in sides.items():
        Path(f"{name}.json").write_text(json.dumps(dict(enumerate(map(str, scores)))))
        Path(f"{name}.toml").write_text(f"backend = 'recorded'\nanswers = ['{name}.json']")
    for a, b in itertools.combinations(sides, 2):
        theirs = cli("compare", f"{a}.toml", f"{b}.toml", "--suite", "s.json")
        assert figures(pi_eval.compare_scores(sides[a], sides[b]).data) == figures(theirs)
