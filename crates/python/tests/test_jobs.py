import asyncio
import json
import os
import signal
import threading
from pathlib import Path

import pandas as pd
import pi_eval
import pytest


def right(prompt):
    return f"It is {2 * int(prompt.split()[-1].rstrip('.'))}."


async def poor(prompt):
    await asyncio.sleep(0)
    return right(prompt) if len(prompt) < 10 else "It is 0."


def test_plain_and_async_functions_are_compared(sums):
    result = pi_eval.compare(right, poor, suite=sums)
    assert (result.winner, result.wins, result.b.pass_rate) == ("right", 11, 0.45)
    assert len(result.rows()) == 120 and result.rows()[0]["reply"] == "It is 2."


def test_a_function_runs_inside_a_running_loop_and_beside_a_config(sums, scratch):
    Path("seven.toml").write_text("backend = 'command'\ncommand = ['echo', '7']")

    async def in_a_notebook():
        return pi_eval.compare({"mine": poor}, scratch / "seven.toml", suite=pd.DataFrame(sums), reps=1)

    assert asyncio.run(in_a_notebook()).winner == "mine"


def test_a_result_prints_as_the_cli_does(cli):
    cli("init", ".")
    assert f"{pi_eval.compare()}\n" == cli("compare", as_json=False)


@pytest.mark.filterwarnings("error")
def test_a_function_s_finished_run_is_never_reused(sums):
    calls = []
    for answer in ("2", "4"):
        result = pi_eval.run(lambda prompt, answer=answer: calls.append(1) or answer, suite=sums, reps=1)
        assert [row["reply"] for row in result.rows()] == [answer] * 20
    assert len(calls) == 40


def test_an_exception_or_a_timeout_is_a_missing_reply(sums):
    def flaky(prompt):
        if prompt == "Double 3.":
            raise KeyError("oops")
        return None if prompt == "Double 4." else right(prompt)

    result = pi_eval.run(flaky, suite=sums, reps=1)
    assert (result.passed, result.failed, result.missing) == (18, 0, 2)
    assert "KeyError('oops')" in result.config.first_error

    async def stuck(prompt):
        await asyncio.sleep(99 if prompt == "Double 3." else 0)
        return right(prompt)

    assert pi_eval.run(stuck, suite=sums[:4], reps=1, timeout=0.5).missing == 1


def test_a_function_gets_what_it_names_and_may_state_its_cost():
    turns = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
    task = {"system": "Be brief.", "messages": turns, "prompt": "Double 2.", "grader": "number", "expected": 4}
    seen = []

    def chat(messages, rep):
        seen.append((rep, [it["role"] for it in messages]))
        return {"text": "4", "cost_usd": 0.25, "usage": {"input": 3, "output": 1}}

    assert pi_eval.run(chat, suite=[task], reps=2).config.cost_usd == 0.5
    assert sorted(seen) == [(rep, ["system", "user", "assistant", "user"]) for rep in (1, 2)]
    with pytest.raises(pi_eval.Refused, match="takes no `messages`") as refused:
        pi_eval.run(right, suite=[task])
    assert refused.value.refusals[0]["setting"] == "tasks"
    del task["messages"]
    assert pi_eval.run(lambda text: text, suite=[task]).rows()[0]["reply"] == "Be brief.\n\nDouble 2."


def test_a_python_grader_is_proven():
    rows = [{"question": f"Double {n}.", "answer": 2 * n, "unit": "."} for n in range(1, 6)]

    def ends_with_key(reply, expected, unit):
        return reply.rstrip(unit).endswith(expected)

    result = pi_eval.run(right, suite=rows, grader=ends_with_key)
    assert (result.pass_rate, result.data["suite"]["unproven"]) == (1, 0)
    assert result.rows()[0]["expected"] == "2"
    assert pi_eval.run(right, suite=rows, grader=lambda reply, unit: True).data["suite"]["unproven"] == 5
    for faulty, said in [(lambda reply, unit: False, "gold answer"), (lambda reply, unit: "yes", "not True, False")]:
        with pytest.raises(pi_eval.Refused, match=said):
            pi_eval.run(right, suite=rows, grader=faulty)


def test_errors_carry_their_diagnostics(sums):
    Path("s.jsonl").write_text(json.dumps(sums[0]) + "\n{")
    with pytest.raises(pi_eval.InputError) as error:
        pi_eval.run(right, suite="s.jsonl")
    assert (error.value.problems[0]["file"], error.value.problems[0]["line"]) == ("s.jsonl", 2)
    with pytest.raises(TypeError, match="'rep'"):
        pi_eval.run(right, suite=sums, rep=1)
    with pytest.raises(pi_eval.InputError, match="names no config"):
        pi_eval.run("nobody", suite=sums)
    with pytest.warns(pi_eval.Notice, match="no grader is named"):
        pi_eval.run(right, suite=[{"question": "Double 1.", "answer": 2}])


def test_gates_fail_as_assertions(sums):
    pi_eval.assert_not_worse(right, poor, suite=sums)
    pi_eval.assert_pass_rate(poor, 0.4, suite=sums)
    with pytest.raises(AssertionError, match="poor"):
        pi_eval.assert_not_worse(poor, right, suite=sums)
    with pytest.raises(pi_eval.GateFailed, match="below"):
        pi_eval.assert_pass_rate(poor, 0.9, suite=sums)


def test_ctrl_c_ends_a_run_whose_function_is_stuck_and_the_next_goes_on(sums):
    # A job that a shell starts in the background ignores it.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    released, calls = threading.Event(), []

    def model(prompt):
        calls.append(prompt)
        if len(calls) == 16 and not released.is_set():
            os.kill(os.getpid(), signal.SIGINT)
            released.wait(60)
        return right(prompt)

    with pytest.raises(KeyboardInterrupt):
        pi_eval.run(model, suite=sums, reps=1, concurrency=1)
    released.set()
    assert len(calls) == 16
    result = pi_eval.run(model, suite=sums, reps=1, concurrency=1)
    assert result.passed == 20 and result.data["config"]["reused"] > 0


def test_a_frame_keeps_its_decimals_and_dates():
    for keys, reply, grader in [
        (pd.Series([52.33]), "52.33", "number"),
        (pd.Series([0.1], dtype="float32"), "0.1", "number"),
        (pd.to_datetime(["2020-01-02"]), "2 January 2020", "exact"),
    ]:
        frame = pd.DataFrame({"question": ["What?"], "answer": keys})
        assert pi_eval.run(lambda _, reply=reply: reply, suite=frame, grader=grader, fresh=True).pass_rate == 1


def test_a_function_may_stream_or_return_a_message_but_no_other_object(sums):
    def streaming(prompt):
        yield from right(prompt)

    def chatting(prompt):
        return {"role": "assistant", "content": right(prompt)}

    assert [pi_eval.run(side, suite=sums).pass_rate for side in (streaming, chatting)] == [1, 1]
    broken = pi_eval.run(lambda _: object(), suite=sums)
    assert (broken.exit_code, broken.interval) == (4, None) and "returned" in broken.config.first_error
