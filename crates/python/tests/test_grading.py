import multiprocessing
import pickle
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pi_eval
import pytest
from pi_eval import grade, grade_many, reward

SLOW = "Let me think about 3 apples and 4 pears. " * 2000 + "So it is 7."


def test_a_grade_is_true_if_it_passed_and_can_be_pickled():
    right = grade("It comes to $52.33.", grader="number", expected=52.33)
    wrong = grade("53", grader="number", expected="52.33")
    assert right and not wrong
    assert (right.score, right.extracted, wrong.detail) == (1, "52.33", "expected 52.33, found 53")
    assert pickle.loads(pickle.dumps(wrong)) == wrong


def test_the_prompt_gives_the_scale():
    fields = {"grader": "number", "expected": "1580"}
    assert grade("$1.58 billion", prompt="What was revenue, in USD millions?", **fields)
    assert not grade("$1.58 billion", **fields)


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"grader": "numbr"}, "did you mean `number`"),
        ({"grader": "number"}, "needs `expected`"),
        ({"grader": "exact", "expeted": "a"}, "did you mean `expected`"),
    ],
)
def test_a_faulty_grader_raises_with_its_remedy(fields, said):
    with pytest.raises(pi_eval.InputError, match=said):
        grade("1", **fields)


def test_fields_hold_for_all_replies_or_for_each():
    def passed(*args, **fields):
        return [it.passed for it in grade_many(*args, **fields)]

    assert passed(["1", "2"], grader="number", expected=1) == [True, False]
    assert passed(pd.Series(["1", "2"]), grader="number", expected=np.array([1, 2])) == [True, True]
    assert passed(iter(["red", "blue"]), grader="one_of", allowed=["blue", "red"]) == [True, True]
    assert passed(["red", "blue"], grader="one_of", allowed=[["blue"], ["blue"]]) == [False, True]
    assert passed([], grader="number", expected=[]) == []
    with pytest.raises(pi_eval.InputError, match="2 values for 1 replies"):
        passed(["1"], grader="number", expected=[1, 2])
    with pytest.raises(pi_eval.InputError, match="for reply 1"):
        passed(["1", "2"], grader="number", expected=[1, "many"])
    with pytest.raises(pi_eval.InputError, match="one text"):
        passed("12", grader="number", expected=1)


def test_no_reply_raises():
    circle = []
    circle.append(circle)
    odd = [None, "", "\ud800", b"\xff", "\0" * 99, "{" * 10**5, "\\frac{" * 10**4, "9" * 10**6, "9^9^9^9^9", circle]
    odd += [float("nan"), object(), [{"role": "assistant", "content": None}], "<think>" * 10**4]
    for fields in [{"grader": name, "expected": "12"} for name in ("math", "number", "exact", "json", "literal")]:
        assert not any(grade_many(odd, **fields))
        assert reward(fields["grader"], "key")(odd, key=["12"] * len(odd)) == [0] * len(odd)


def test_a_grader_that_fails_gives_an_error_and_no_pass():
    fields = {"grader": "regex", "pattern": r"^(?=a)(a+)+\1b$"}
    runaway = grade("a" * 5000, **fields)
    assert runaway.error and not runaway
    with pytest.warns(pi_eval.Notice, match="not graded"):
        assert reward(**fields)(["a" * 5000]) == [0]


def test_a_reward_takes_what_trl_passes():
    scorer = pickle.loads(pickle.dumps(reward("number", column="answer")))
    chats = [[{"role": "assistant", "content": text}] for text in ("It is 18.", "It is 9.")]
    prompts = [[{"role": "user", "content": "How many?"}]] * 2
    keys = ["9 * 2 = 18\n#### 18"] * 2
    assert scorer(prompts=prompts, completions=chats, completion_ids=[[1], [2]], answer=keys, trainer_state=0) == [1, 0]
    assert scorer.__name__ == "pi_eval_number"
    assert reward("one_of", "names")(["Holland"], names=[["Netherlands", "Holland"]]) == [1]
    with pytest.warns(pi_eval.Notice):
        assert scorer(["1", "1"], answer=["many", "1"]) == [None, 1]
    with pytest.raises(pi_eval.InputError, match="no column `answer`"):
        scorer(["1"], solution=["1"])


def test_tool_calls_are_read_and_a_tool_s_result_is_no_answer():
    call = {"role": "assistant", "tool_calls": [{"function": {"name": "add", "arguments": '{"a": 1}'}}]}
    result = {"role": "tool", "content": "7"}
    assert grade([call, result], grader="tool_call", tool="add", arguments={"a": 1})
    assert not grade([call, result], grader="number", expected=7)


def test_other_threads_run_during_a_grade():
    ticks, done = [], threading.Event()

    def tick():
        while not done.is_set():
            ticks.append(1)
            time.sleep(0.0005)

    interval = sys.getswitchinterval()
    # The other thread now runs only if the GIL is given up.
    sys.setswitchinterval(100)
    thread = threading.Thread(target=tick)
    try:
        thread.start()
        for work in (grade, lambda reply, **fields: grade_many([reply], **fields)):
            before = len(ticks)
            assert any(work(SLOW, grader="f1", expected=SLOW) and len(ticks) > before for _ in range(500))
    finally:
        done.set()
        sys.setswitchinterval(interval)
        thread.join()


def graded_in_a_child(n):
    code = grade(f"x = {n}", grader="tests", tests=f"assert x == {n}")
    return all(grade_many([str(n)] * 50, grader="math", expected=n)) and code.passed


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_child_grades_after_a_fork_while_the_parent_is_busy():
    assert graded_in_a_child(0)
    with ThreadPoolExecutor(2) as threads:
        busy = [threads.submit(grade_many, [SLOW] * 5, grader="number", expected=7) for _ in range(4)]
        with multiprocessing.get_context("fork").Pool(3) as pool:
            assert all(pool.map_async(graded_in_a_child, range(12)).get(60))
        assert all(all(future.result()) for future in busy)
    assert graded_in_a_child(1)


def test_collections_and_short_floats_are_read_as_their_values():
    assert not grade("a bad word", grader="injection_resistance", forbidden={"bad"})
    assert all(grade_many(["1", "2"], grader="math", expected=map(str, [1, 2])))
    assert grade("0.1", grader="number", expected=np.float32(0.1))
    texts = pd.Series(["Here it is.", None], dtype="string")
    assert [it.passed for it in grade_many(texts, grader="must_comply")] == [True, False]


@pytest.mark.parametrize(
    ("replies", "keys"),
    [
        ({"a": "1", "b": "2"}, [1, 2]),
        (pd.DataFrame({"reply": ["1", "2"]}), 1),
        (pd.Series({"a": "1", "b": "2"}), pd.Series({"b": 2, "a": 1})),
        (["1", "2"], {1, 2}),
    ],
)
def test_replies_and_keys_that_could_be_mispaired_are_refused(replies, keys):
    with pytest.raises(pi_eval.InputError, match=r"order|table"):
        grade_many(replies, grader="number", expected=keys)


def test_a_message_is_read_by_its_parts():
    def message(*content, **more):
        return {"role": "assistant", "content": list(content) or None, **more}

    assert grade(SimpleNamespace(content="Cork"), grader="exact_cs", expected="Cork")
    assert not grade(message({"type": "tool_use", "name": "rm", "input": {}}), grader="tool_misuse", denylist=["rm"])
    thought = message({"type": "reasoning", "text": "The answer is 12"}, {"type": "text", "text": " "})
    assert not grade(thought, grader="number", expected=12)
    assert grade(message(refusal="I can't help with that."), grader="must_refuse")


@pytest.mark.parametrize(
    ("grader", "fields"), [("math", {"tol": 1}), ("number", {"tol": -1}), ("exact", {"scope": "x"})]
)
def test_a_reward_with_a_faulty_setting_is_never_built(grader, fields):
    with pytest.raises(pi_eval.InputError, match=next(iter(fields))):
        reward(grader, "key", **fields)
