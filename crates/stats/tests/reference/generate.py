"""Writes cases.json: what SciPy and statsmodels give for seeded inputs.

pip install scipy statsmodels
python crates/stats/tests/reference/generate.py
"""

import json
import math
from pathlib import Path
from typing import Any

import numpy as np
import scipy
import statsmodels
import statsmodels.api as sm
from numpy.typing import NDArray
from scipy import optimize, signal, stats
from statsmodels.stats.multitest import multipletests

Case = dict[str, Any]
RNG = np.random.default_rng(2027)
Z = float(stats.norm.ppf(0.975))


def sign_tests() -> list[Case]:
    counts = [(1, 0), (6, 0), (7, 1), (2, 13), (5, 5), (60, 40), (540, 460), (1000, 0), (900, 200), (5200, 4800)]
    counts += [(50_000 + lead, 50_000 - lead) for lead in (0, 1, 50, 310, 311, 1000, 5000)]
    counts += [(501_000, 499_000)]
    return [{"wins": a, "losses": b, "p": stats.binomtest(a, a + b).pvalue} for a, b in counts]


def enumerated_sign_flips() -> list[Case]:
    """Few tasks, on a grid and off it."""
    cases = []
    for size, steps in [(5, 3), (9, 2), (12, 3), (14, 21), (16, 100), (8, 10**9), (15, 10**9)]:
        gaps = np.round(RNG.uniform(-0.6, 1, size) * steps) / steps
        test = stats.permutation_test((gaps,), np.sum, permutation_type="samples", n_resamples=np.inf)
        cases.append({"gaps": [[gap, 1] for gap in gaps], "p": test.pvalue, "exact": True})
    return cases


def convolved_sign_flip(ups: list[int], downs: list[int], exact: bool) -> Case:
    """Many tasks. Entry i counts the gaps of (i + 1) / len(ups); the null is a sum of scaled binomials."""
    chances = np.ones(1)
    for step, count in enumerate(np.add(ups, downs), 1):
        spread = np.zeros(step * count + 1)
        spread[::step] = stats.binom.pmf(np.arange(count + 1), count, 0.5)
        chances = signal.convolve(chances, spread)
    against = min(int(np.dot(counts, np.arange(1, len(ups) + 1))) for counts in (ups, downs))
    gaps = [[sign * (i + 1) / len(ups), n] for sign, counts in ((1, ups), (-1, downs)) for i, n in enumerate(counts)]
    return {"gaps": gaps, "p": min(1.0, 2 * chances[: against + 1].sum()), "exact": exact}


def sampled_sign_flip(size: int, shift: float) -> Case:
    """Too many tasks to list every sign, and no grid."""
    gaps = np.round(RNG.beta(2, 4, size) - 1 / 3 + shift, 9)
    test = stats.permutation_test((gaps,), np.sum, permutation_type="samples", n_resamples=400_000, batch=5000, rng=RNG)
    return {"gaps": [[gap, 1] for gap in gaps], "p": test.pvalue, "exact": False}


def tango_lower(wins: int, losses: int, tasks: int) -> float:
    """Neither library has Tango's interval, so this solves its closed-form score equation, with our correction."""
    lead = wins - losses - max(0.5, (wins + losses) / tasks)

    def excess(delta: float) -> float:
        linear = -wins - losses + (2 * tasks - wins + losses) * delta
        loss = (math.sqrt(linear**2 + 8 * tasks * losses * delta * (1 - delta)) - linear) / (4 * tasks)
        return lead - tasks * delta - Z * math.sqrt(tasks * (2 * loss + delta * (1 - delta)))

    if losses == tasks:
        return -1.0
    return float(optimize.brentq(excess, -1 + 1e-9, lead / tasks, xtol=1e-14))


def score_intervals() -> list[Case]:
    cases = []
    for wins, losses, tasks in [(0, 0, 10), (6, 0, 100), (7, 1, 159), (3, 9, 20), (6, 0, 6), (293, 64, 1319)]:
        interval = [tango_lower(wins, losses, tasks), -tango_lower(losses, wins, tasks)]
        cases.append({"gaps": [[1, wins], [-1, losses], [0, tasks - wins - losses]], "interval": interval})
    return cases


def large_sample_interval(sizes: NDArray[np.int64]) -> Case:
    """The paired t interval, or with clusters the cluster-robust one. Gaps are in quarters."""
    labels = np.repeat(np.arange(len(sizes)), sizes)
    quarters = RNG.integers(-2, 3, len(sizes))[labels] + RNG.integers(-1, 3, len(labels))
    if sizes.max() == 1:
        interval = list(stats.ttest_1samp(quarters / 4, 0).confidence_interval())
    else:
        fit = sm.OLS(quarters / 4, np.ones(len(labels))).fit(cov_type="cluster", cov_kwds={"groups": labels})
        interval = list(fit.conf_int()[0])
    return {"quarters": quarters.tolist(), "sizes": sizes.tolist(), "interval": interval}


def holm_cases() -> list[Case]:
    families = [[0.03], [0.04, 0.01, 0.03], [0.02, 0.02, 0.9, 0.6], RNG.uniform(0, 0.1, 8).tolist()]
    return [{"p": p, "adjusted": multipletests(p, method="holm")[1].tolist()} for p in families]


def main() -> None:
    cases = {
        "made_with": f"SciPy {scipy.__version__}, statsmodels {statsmodels.__version__}",
        "sign_test": sign_tests(),
        "sign_flip": [
            *enumerated_sign_flips(),
            convolved_sign_flip([40, 22, 31], [45, 15, 12], True),
            convolved_sign_flip([900, 500, 400], [950, 450, 340], True),
            convolved_sign_flip([30_000, 9000, 5000, 3000, 3200], [29_800, 9000, 5000, 3000, 3000], False),
            convolved_sign_flip([30_000, 9000, 5000, 3000, 3500], [29_800, 9000, 5000, 3000, 3000], False),
            convolved_sign_flip([30_000, 9000, 5001], [30_000, 9000, 5000], False),
        ],
        "sampled_sign_flip": [sampled_sign_flip(30, 0.04), sampled_sign_flip(120, 0.02), sampled_sign_flip(220, 0.02)],
        "score_interval": score_intervals(),
        "large_sample_interval": [
            large_sample_interval(np.ones(1000, dtype=np.int64)),
            large_sample_interval(RNG.integers(1, 6, 600)),
        ],
        "holm": holm_cases(),
    }
    lines = [f"{json.dumps(name)}:{json.dumps(value, separators=(',', ':'))}" for name, value in cases.items()]
    Path(__file__).with_name("cases.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
