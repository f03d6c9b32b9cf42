"""The grading baseline: the usual "last number in the reply" script.

usage: last_number.py TASKS.jsonl ANSWERS.json
"""

import json
import re
import sys

NUMBER = re.compile(r"-?\d+(?:\.\d+)?")

with open(sys.argv[2]) as file:
    answers: dict[str, str] = json.load(file)
results: list[dict[str, str | bool]] = []
with open(sys.argv[1]) as file:
    for task in map(json.loads, file):
        found = NUMBER.findall(answers[task["id"]].replace(",", ""))
        passed = bool(found) and float(found[-1]) == float(task["expected"])
        results.append({"id": task["id"], "passed": passed})
total = sum(bool(result["passed"]) for result in results)
print(json.dumps({"n": len(results), "passed": total, "results": results}))
