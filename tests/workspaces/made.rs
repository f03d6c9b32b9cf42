//! Tasks that are made from commits, and from other harnesses' files.

use serde_json::{Value, json};

use crate::support::Scratch;
use crate::{BUG, FIX, FIXED};

const RUN_ALL: &str = "for test in tests/*.sh; do sh $test; done";

fn test_of(sum: &str) -> String {
    format!(". ./lib.sh; [ $(add 5 3) = {sum} ]\n")
}

fn repository() -> Scratch {
    Scratch::with_repository().env("PI_EVAL_NO_SANDBOX", "1")
}

/// Each thing that was skipped, with why.
fn skipped(report: &Value) -> String {
    let line =
        |it: &Value| format!("{}: {}\n", it["what"].as_str().unwrap(), it["why"].as_str().unwrap());
    report["skipped"].as_array().unwrap().iter().map(line).collect()
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "no {part:?} in\n{text}"));
}

#[test]
fn each_commit_that_mends_a_test_becomes_a_task_and_the_others_say_why_not() {
    let scratch = repository();
    scratch.commit(
        "Add the library",
        &[
            ("lib.sh", &format!("{BUG}\n")),
            ("src/testing.py", "assert 1\n"),
            (".ci/tests.yaml", ""),
        ],
    );
    scratch.commit("Test nothing", &[("tests/test_none.sh", "true\n")]);
    scratch.commit("Reword", &[("README", "Sums.\n"), ("tests/test_none.sh", ":\n")]);
    scratch.commit(
        "Make add add\n\nIt subtracted.\n\nSigned-off-by: Test <test@example.invalid>",
        &[
            ("lib.sh", &format!("{FIXED}\n")),
            ("tests/test_add.sh", &test_of("8")),
            ("new [1].bin", "\0\u{1}"),
        ],
    );
    scratch.commit("Break it", &[("README", "Nines.\n"), ("tests/test_add.sh", &test_of("9"))]);
    let make = |out| {
        let line =
            ["tasks", "from-commits", "HEAD", "--repo", "repo", "--test", RUN_ALL, "--out", out];
        scratch.run_with(&[&line[..], &["--format", "json"]].concat(), "")
    };
    let report = make("repo/evals").exits(0).json();
    assert_eq!((&report["read"], report["tasks"].as_array().unwrap().len()), (&json!(6), 1));
    assert_has(
        &skipped(&report),
        &[
            "start: it has no parent",
            "add-the-library: it changes no test file",
            "test-nothing: it changes only tests",
            "reword: its tests pass before it",
            "break-it: with the commit applied: the tests fail",
        ],
    );
    let suite = scratch.read("repo/evals/suite.toml");
    assert!(suite.contains("It subtracted.") && !suite.contains("Signed"), "{suite}");
    assert_eq!(scratch.files("repo/evals").len(), 3);
    make("repo/evals").exits(2).says("it is not empty");

    scratch.write("pi-eval.toml", "suite = 'repo/evals'\n");
    scratch.agent("right", FIX, "").agent(
        "thief",
        "git log --all -p | grep '^+add.* + ' | cut -c2- >> lib.sh",
        "",
    );
    assert_eq!(scratch.result("right", 0)["passed"], true);
    assert_eq!(scratch.result("thief", 0)["passed"], false);
}

#[test]
fn a_commit_whose_fix_is_installed_on_the_machine_gives_no_task() {
    let scratch = repository();
    let path = format!("{}:{}", scratch.path("env/bin").display(), std::env::var("PATH").unwrap());
    let scratch = scratch.env("PATH", &path);
    scratch.commit("Add", &[("src/calc/sums.py", "SUM = 2\n")]);
    scratch.commit("Mend", &[("src/calc/sums.py", "SUM = 8\n"), ("tests/test_a.py", "")]);
    scratch.write("env/lib/python3.12/site-packages/calc/sums.py", "SUM = 8\n");
    let ran = scratch.run("tasks from-commits HEAD --repo repo --test true").exits(2);
    ran.says("the agent could read the fix in");
}

#[test]
fn a_range_that_gives_nothing_is_an_error_and_leaves_nothing() {
    let scratch = repository();
    for (range, says) in [
        ("HEAD", "no commit gives a task"),
        ("nowhere", "give a range"),
        ("HEAD..HEAD", "no commit in"),
    ] {
        scratch
            .run(&format!("tasks from-commits {range} --repo repo --test true --out out"))
            .exits(2)
            .says(says);
        assert!(!scratch.path("out").exists());
    }
    scratch.run("tasks from-commits HEAD --test true").exits(2).says("--repo");
}

#[test]
fn swe_benchs_rows_become_tasks_where_their_tests_run_here() {
    let scratch = repository();
    let base = scratch.commit("Add", &[("lib.py", "SUM = 2\n")]);
    let row = |id: &str, test: &str| {
        json!({
            "instance_id": id, "repo": "owner/name", "base_commit": base, "problem_statement": format!("Mend {id}."),
            "patch": "--- a/lib.py\n+++ b/lib.py\n@@ -1 +1 @@\n-SUM = 2\n+SUM = 8\n",
            "test_patch": format!("--- /dev/null\n+++ b/test_lib.py\n@@ -0,0 +1 @@\n+{test}\n"),
            "FAIL_TO_PASS": "[\"test_lib.py::test_sum[a\"]", "PASS_TO_PASS": [],
        })
    };
    let rows = [
        row("a__b-1", "import lib; assert lib.SUM == 8"),
        row("../a__b-2", "import not_installed"),
    ];
    scratch.write("rows.jsonl", &format!("{}\n{}\n", rows[0], rows[1]));
    scratch.run("validate rows.jsonl").exits(2).says("pi-eval import rows.jsonl");
    // Stands in for pytest, which is not installed.
    let setup = "echo 'import sys; assert sys.argv[1:] == [\"test_lib.py::test_sum\"]; import test_lib' > pytest.py";
    let line = ["import", "rows.jsonl", "--repo", "repo", "--setup", setup, "--format", "json"];
    let report = scratch.run_with(&line, "").exits(0).json();
    assert_eq!(report["tasks"], json!(["a__b-1"]));
    assert_has(&skipped(&report), &["---a__b-2: it needs its container image", "not_installed"]);
    scratch.run("validate tasks").exits(0);
}

#[test]
fn harbors_tasks_are_read_where_they_need_no_image() {
    let scratch = Scratch::new().env("PI_EVAL_NO_SANDBOX", "1");
    let plain = "FROM ubuntu:24.04\nRUN apt-get update && \\\n apt-get install -y curl\nWORKDIR /app\n\
        COPY data/ ./in\nARG NAME=sum\nRUN echo 3 >> /app/in/numbers\nENV OUT=/app/$NAME.txt\n";
    let own = "[verifier]\ntimeout_sec = 30.0\nenv = { WANTED = 'sum.txt', HOST = '${HOST}' }\n[environment]\nallow_internet = false";
    let test = "apt-get install -y diffutils\nif cmp $OUT /tests/$WANTED; then echo 1; else echo 0; fi \
        | tail -1 > /logs/verifier/reward.txt\n";
    for (name, settings, dockerfile) in [
        ("sum", own, plain),
        ("database", "", "FROM postgres:16\n"),
        ("server", "", "FROM ubuntu\nWORKDIR /app\nCOPY data /etc/data\n"),
        ("escape", "", "FROM ubuntu\nWORKDIR /app\nCOPY ../solution .\n"),
        ("judged", "[verifier.env]\nOPENAI_API_KEY = '${OPENAI_API_KEY}'", plain),
    ] {
        for (file, text) in [
            ("task.toml", settings),
            ("instruction.md", "Add up /app/in/numbers into /app/sum.txt."),
            ("environment/Dockerfile", dockerfile),
            ("environment/data/numbers", "5\n"),
            ("solution/solve.sh", "awk '{s += $1} END {print s}' /app/in/numbers > /app/sum.txt"),
            ("tests/test.sh", test),
            ("tests/sum.txt", "8\n"),
        ] {
            scratch.write(&format!("harbor/{name}/{file}"), text);
        }
    }
    scratch.run("validate harbor").exits(2).says("pi-eval import harbor/sum");
    let report = scratch.json("import harbor", 0);
    assert_eq!(report["tasks"], json!(["sum"]));
    assert_has(
        &skipped(&report),
        &[
            "database: it needs its container image: FROM postgres:16",
            "outside /app",
            "outside the task's environment",
            "judged: it needs a judge",
            "sum, `verifier.env.HOST`: it takes its value from the machine",
            "sum, `allow_internet`",
        ],
    );
    scratch.write("pi-eval.toml", "suite = 'tasks'\n");
    scratch.agent("right", "grep -q ' ./sum.txt' && echo 8 > sum.txt", "").agent(
        "wrong",
        "echo 5 > sum.txt",
        "",
    );
    assert_eq!(scratch.result("right", 0)["passed"], true);
    assert_eq!(scratch.result("wrong", 0)["passed"], false);
}

#[test]
fn a_skills_evals_keep_what_a_program_can_check_and_name_the_rest() {
    let scratch = Scratch::new();
    let evals = json!({"skill_name": "sums", "evals": [
        {"id": 1, "prompt": "Add these.", "files": ["evals/in.csv"], "expectations": [
            "The output includes \"Total\"", "The tone is friendly", {"type": "not_contains", "value": "sorry"},
            {"type": "contains", "value": "Tot", "case_sensitive": true},
        ]},
        {"id": 2, "prompt": "Explain.", "expected_output": "A clear account."},
        {"id": 3, "prompt": "Say hi.", "should_trigger": false},
        {"id": 4, "prompt": "Read it.", "files": ["../private.txt"]},
    ]});
    scratch.write("sums/SKILL.md", "---\nname: sums\n---\n").write("private.txt", "Mine.");
    scratch.write("sums/evals/evals.json", &evals.to_string()).write("sums/evals/in.csv", "5,3\n");
    scratch
        .run("validate sums/evals/evals.json")
        .exits(2)
        .says("pi-eval import sums/evals/evals.json");
    let report = scratch.json("import sums", 0);
    assert_eq!(report["tasks"], json!(["eval-1", "eval-3"]));
    assert_has(
        &skipped(&report),
        &[
            "eval-1, \"The tone is friendly\": it needs a judge",
            "eval-2, `expected_output`: it needs a judge",
            "eval-4: ../private.txt is no text file",
        ],
    );
    assert_has(&scratch.read("suite.toml"), &["5,3", "must_not_use = [\"sums\"]"]);
    scratch.run("validate suite.toml").exits(0);
    for (reply, passed) in [("Total: 8", true), ("Total: sorry", false), ("TOTAL: 8", false)] {
        scratch.write("answers.json", &json!({"eval-1": reply}).to_string());
        let graded = scratch.run("grade suite.toml --answers answers.json --format json").json();
        assert_eq!(graded["results"][0]["passed"], passed, "{reply}");
    }

    scratch.write("sums/triggers.json", r#"[{"query": "Add 1 and 2.", "should_trigger": true}]"#);
    scratch.run("import sums/triggers.json --to triggers.toml").exits(0);
    assert_has(&scratch.read("triggers.toml"), &["must_use = [\"sums\"]"]);
}
