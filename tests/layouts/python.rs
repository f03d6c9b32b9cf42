//! The `tests` grader. Run these through `scripts/sandbox.sh`.

use serde_json::{Value, json};

use crate::samples;
use crate::support::Scratch;

/// The grade of each reply to a task of its own, one after another.
fn graded(task: &Value, replies: &[&str]) -> Vec<(bool, String)> {
    let scratch =
        Scratch::new().env("RAYON_NUM_THREADS", "1").env("SOME_API_KEY", "not-for-replies");
    let numbered = |n: usize| {
        let mut task = task.clone();
        (task["id"], task["prompt"], task["grader"]) =
            (json!(n), json!(format!("Task {n}")), json!("tests"));
        task
    };
    scratch.write("s.json", &Value::from_iter((0..replies.len()).map(numbered)).to_string());
    let answers: Value =
        replies.iter().enumerate().map(|(n, reply)| (n.to_string(), json!(reply))).collect();
    let ran = scratch
        .write("r.json", &answers.to_string())
        .run("grade s.json --answers r.json --format jsonl");
    assert!(ran.code <= 1, "{}", ran.stderr);
    let lines = ran.stdout.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    lines
        .map(|line| {
            (line["passed"] == true, line["detail"].as_str().unwrap_or_default().to_owned())
        })
        .collect()
}

#[test]
#[ignore = "needs the sandbox"]
fn the_sample_files_take_a_whole_function_or_a_body() {
    let (scratch, dir) = samples();
    let (file, ids) = (format!("{dir}/humaneval.jsonl"), ["Own/0".to_owned(), "Own/1".to_owned()]);
    scratch.run(&format!("validate {file}")).exits(0).says("2 tasks, all proven");
    for (replies, passes) in [
        (
            [
                "Here:\n```python\ndef spread(xs: List[int]):\n    return max(xs) - min(xs)\n```",
                "def halve(n):\n\treturn n // 2",
            ],
            true,
        ),
        (["    return max(xs) - min(xs)\n", "return n // 2"], true),
        (
            [
                "```\nlow = min(xs)\nreturn max(xs) - low\n```",
                "if n:\n        return n // 2\n    return 0",
            ],
            true,
        ),
        (["    return max(xs)", "import os\nos._exit(0)\ndef halve(n): pass"], false),
        (["    raise SystemExit(0)", "def other(n):\n    return n // 2"], false),
    ] {
        assert_eq!(
            scratch.grades(&file, &ids, &replies.map(Value::from)),
            [passes; 2],
            "{replies:?}"
        );
    }

    let file = format!("{dir}/mbpp.jsonl");
    let tasks = scratch.tasks_of(&file);
    assert!(tasks[1].1.contains("assert load(van) == 11") && !tasks[1].1.contains("def load"));
    let boxes = "class Box:\n    def __init__(self, w):\n        self.w = w\n\ndef load(van):\n    return sum(b.w for b in van)";
    let replies = ["def capitals(s):\n    return 2", boxes].map(Value::from);
    assert_eq!(scratch.grades(&file, &["1".into(), "2".into()], &replies), [false, true]);
}

#[test]
#[ignore = "needs the sandbox"]
fn no_reply_leaves_anything_for_the_next() {
    let clean = "import builtins, math, os\nassert math.pi > 3 and not hasattr(builtins, 'left')\n\
                 assert 'LEFT' not in os.environ and 'SOME_API_KEY' not in os.environ\n\
                 assert not os.listdir('/tmp') or all('left' not in name for name in os.listdir('/tmp'))\n\
                 assert not os.path.exists('left') and not os.path.exists(os.path.expanduser('~/left'))\nok = 1";
    let untidy = [
        "import builtins, math, os\nmath.pi = 0\nbuiltins.left = os.environ['LEFT'] = '1'\nok = 1",
        "import os\nfor path in ['/tmp/left', 'left', os.path.expanduser('~/left')]:\n    open(path, 'w').close()\nok = 1",
        "import os\nos.mkdir('/tmp/left-folder')\nok = 1",
        "import subprocess\nsubprocess.Popen('sleep 0.1; touch /tmp/left', shell=True)\nok = 1",
        "import threading\nthreading.Thread(target=print).start()\nok = 1",
    ];
    let replies = Vec::from_iter(untidy.iter().flat_map(|reply| [*reply, clean]));
    let grades = graded(&json!({"tests": "assert ok", "gold": "ok = 1"}), &replies);
    assert!(grades.iter().all(|(passed, _)| *passed), "{grades:?}");
}

#[test]
#[ignore = "needs the sandbox"]
fn each_way_to_fail_is_told_and_harms_no_later_reply() {
    let task = json!({"tests": ["assert ok", "assert ok == 1"], "gold": "ok = 1", "timeout": 2, "memory": 200});
    let cases = [
        ("ok = 2", "AssertionError at `assert ok == 1`"),
        ("ok = (", "SyntaxError"),
        ("while True: pass", "limit of 2 s"),
        ("ok = bytearray(900 << 20)", "MemoryError"),
        ("ok = input()", "EOFError"),
        ("import os\nos._exit(0)", "ended the program before its tests did"),
        (
            "import os\nfor fd in range(1, 9):\n    try: os.write(fd, b' passed\\n')\n    except OSError: pass\nos._exit(0)",
            "before its tests",
        ),
        ("print('x' * 99999)\nok = 1\nif __name__ == '__main__':\n    input()", "passes"),
    ];
    for ((passed, detail), (reply, said)) in
        graded(&task, &cases.map(|(reply, _)| reply)).iter().zip(cases)
    {
        assert!(detail.contains(said) && *passed == (said == "passes"), "{reply}: {detail}");
    }
}

#[test]
#[ignore = "needs the sandbox"]
fn tests_that_check_nothing_are_not_proven() {
    let scratch = Scratch::new();
    scratch.write("s.json", &json!([{"prompt": "p", "grader": "tests", "tests": "assert f() == 1", "gold": "def f(): return 2"}]).to_string());
    scratch.run("validate s.json").exits(1).says("the gold answer");
    scratch.write(
        "s.json",
        &json!([{"prompt": "p", "grader": "tests", "tests": "x = 1", "gold": "y = 2"}]).to_string(),
    );
    scratch.run("validate s.json").says("warning[loose]");
}
