import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[3]


@pytest.mark.filterwarnings("ignore::pi_eval.Notice")
@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_each_example_runs(page, cli):
    cli("init", ".")
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    assert blocks
    names = {}
    for block in blocks:
        exec(block, names)
    for name, test in names.items():
        if name.startswith("test_"):
            test()


def test_the_analysis_script_gives_a_verdict_for_each_category(cli):
    rows = cli("compare", "--example", "--format", "jsonl", as_json=False)
    script = [sys.executable, ROOT / "analysis/category_verdicts.py"]
    lines = subprocess.run(script, input=rows, capture_output=True, text=True, check=True).stdout.splitlines()
    assert lines[0].startswith("thinking-on minus thinking-off") and "+40.0 (+25.6 to +53.5)" in lines[1]


def test_importing_loads_nothing_slow():
    code = "import sys; before = set(sys.modules); import pi_eval; print(*set(sys.modules) - before)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert all(name.startswith(("pi_eval", "__future__")) for name in loaded), loaded
