import numpy as np
import pandas as pd
import pi_eval
import pytest
from pi_eval import compare_scores

A, B = [1] * 20, [1] * 10 + [0] * 10


def test_lists_arrays_and_columns_give_one_verdict():
    frame = pd.DataFrame({"new": A, "old": B})
    plain = compare_scores(A, B)
    assert (plain.verdict, plain.winner, plain.wins, plain.difference) == ("a_better", "a", 10, 0.5)
    for a, b in [(np.array(A, bool), np.array(B, "float32")), (frame.new, frame.old), ([[it] for it in A], iter(B))]:
        assert compare_scores(a, b).interval == plain.interval
    assert compare_scores(frame.new, frame.old).winner == "new"
    assert compare_scores(np.array([A, A]).T, pd.DataFrame({1: B, 2: B})).data["reps"] == 2


def test_labelled_scores_are_paired_by_label():
    scores = pd.Series(B, index=[f"t{n}" for n in range(20)])
    assert compare_scores(scores, scores[::-1]).wins == compare_scores(dict(scores), dict(scores[::-1])).wins == 0
    with pytest.raises(pi_eval.InputError, match="other labels"):
        compare_scores(scores, scores[1:])


@pytest.mark.parametrize("gap", [None, float("nan"), pd.NA])
def test_a_missing_score_is_never_a_wrong_answer(gap):
    result = compare_scores(A, [1] * 10 + [gap] * 10)
    assert (result.verdict, result.reason, result.wins) == ("cannot_tell", "missing_replies", 0)


def test_clusters_count_once():
    assert compare_scores(A, B, clusters=[n // 10 for n in range(20)]).verdict == "cannot_tell"


@pytest.mark.parametrize(
    ("b", "said"), [(B[1:], "19 tasks"), ([85] * 20, "score 85"), ([-1] * 20, "score -1"), (["1"] * 20, "give numbers")]
)
def test_scores_that_cannot_be_meant_are_refused(b, said):
    with pytest.raises(pi_eval.InputError, match=said):
        compare_scores(A, b)


def test_a_result_has_text_a_page_rows_and_a_ranking(scratch):
    result = compare_scores(A, B, [0] * 20, names=["new", "<b>old", "none"])
    assert [it["name"] for it in result.ranking if it["could_be_best"]] == ["new"]
    assert result.winner == "new" and "new" in str(result).splitlines()[0]
    assert "<b>" not in result._repr_html_()
    assert pd.DataFrame(result.rows()).groupby("config").score.mean()["<b>old"] == 0.5
    assert not list(scratch.iterdir())
    result.save("report.md")
    assert (scratch / "report.md").read_text() == result.write("markdown")


def test_dicts_are_paired_by_label_even_after_a_list():
    scores = {f"t{n}": n < 10 for n in range(20)}
    result = pi_eval.compare_scores(list(scores.values()), scores, dict(reversed(scores.items())))
    assert [pair["wins"] for pair in result.data["comparisons"]] == [0] * len(result.data["comparisons"])
