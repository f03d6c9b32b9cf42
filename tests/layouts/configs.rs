//! `extends`, `vary`, prompts in files, and few-shot examples.

use serde_json::{Value, json};

use crate::support::server::Server;
use crate::support::{Scratch, chat, sums};

fn project() -> (Scratch, Server) {
    let (scratch, server) = (Scratch::with_sums(4), chat::models());
    let base = format!(
        "backend = 'openai'\nbase_url = '{}/v1'\nheaders = {{ team = 'a' }}\nsystem = 'Be brief.'",
        server.url
    );
    scratch.config("base", &base);
    (scratch, server)
}

fn names(report: &Value) -> Vec<&str> {
    let mut names = Vec::from_iter(
        report["ranking"].as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap()),
    );
    names.sort_unstable();
    names
}

fn task_bodies(server: &Server) -> Vec<Value> {
    server.requests().into_iter().filter(|it| it.sum().is_some()).map(|it| it.body).collect()
}

#[test]
fn a_grid_stands_for_each_combination_and_its_base_for_none() {
    let (scratch, server) = project();
    scratch.write("p/kind.md", "\u{feff}Be kind.\r\n").write("p/terse.md", "Be terse.\n");
    let vary = "vary = { model = ['good', 'weak'], system_file = ['p/kind.md', 'p/terse.md'] }";
    scratch.config("grid", &format!("extends = 'base'\nheaders = {{ run = 'b' }}\n{vary}"));
    let all = ["grid-good-kind", "grid-good-terse", "grid-weak-kind", "grid-weak-terse"];
    assert_eq!(names(&scratch.json("compare grid --reps 1", 0)), all);
    assert_eq!(names(&scratch.json("compare --reps 1", 0)), all);

    let systems = Vec::from_iter(
        task_bodies(&server).iter().map(|body| body["messages"][0]["content"].clone()),
    );
    assert_eq!(
        ["Be kind.", "Be terse."].map(|text| systems.iter().filter(|it| *it == text).count()),
        [8, 8]
    );
    let headers = &server.requests().pop().unwrap().headers;
    assert_eq!((&*headers["team"], &*headers["run"]), ("a", "b"));

    scratch.run("run grid").exits(2).says("`grid` stands for 4 configs");
    scratch.write("p/kind.md", "Be very kind.").run("run grid-good-kind --reps 1").exits(0);
    assert_eq!(server.task_calls(), 20);
    scratch.run("run grid-good-kind --output p/kind.md").exits(2).says("also reads it");
}

#[test]
fn a_file_extends_a_file_or_a_config_of_the_project() {
    let (scratch, server) = project();
    scratch
        .write("good.toml", "extends = 'base'\nmodel = 'good'\ntemplate_file = 't.txt'")
        .write("t.txt", "Q: {prompt}\n");
    scratch.write("warm.toml", "extends = 'good.toml'\nvary.temperature = [0, 0.5, 1]");
    assert_eq!(
        names(&scratch.json("compare warm.toml --reps 1", 0)),
        ["warm-0", "warm-0.5", "warm-1"]
    );
    assert!(
        task_bodies(&server)
            .iter()
            .all(|body| body["messages"][1]["content"].as_str().unwrap().starts_with("Q: "))
    );
}

#[test]
fn faults_name_their_line() {
    for (body, said) in [
        ("extends = 'bass'", "pi-eval.toml:10: error[config]: `bass` names no config"),
        ("extends = 'x'", "`x` comes to extend itself"),
        ("extends = 'sub/y.toml'", "is in another folder"),
        (
            "extends = 'base'\nvary = { model = 'good' }",
            "`model` in `vary` must be a setting with a list",
        ),
        ("extends = 'base'\nvary = { modle = ['good'] }", "did you mean `model`?"),
        (
            "extends = 'base'\nmodel = 'm'\nsystem_file = 'no.md'",
            "pi-eval.toml:12: error[config]: `system_file` is no.md",
        ),
        (
            "extends = 'base'\nsystem = 'a'\nsystem_file = 'b'",
            "has both `system` and `system_file`",
        ),
        ("backend = 'openai'\nextend = 'base'", "did you mean `extends`?"),
        (
            &format!("extends = 'base'\nvary = {{ seed = {0:?}, max_tokens = {0:?} }}", [1; 17]),
            "more than 256 configs",
        ),
    ] {
        project().0.config("x", body).run("run x").exits(2).says(said);
    }
}

#[test]
fn examples_come_first_and_never_hold_the_task() {
    let (scratch, server) = project();
    scratch.write("dev.jsonl", &sums(3));
    scratch.config(
        "shots",
        "extends = 'base'\nmodel = 'good'\nexamples = { from = 'dev.jsonl', n = 2 }",
    );
    scratch.run("run shots --reps 1").exits(0);
    let calls = || {
        Vec::from_iter(
            server
                .requests()
                .into_iter()
                .filter(|it| it.body["messages"].as_array().is_some_and(|it| it.len() == 6)),
        )
    };
    assert_eq!(calls().len(), 4);
    for call in calls() {
        let turns = call.body["messages"].as_array().unwrap();
        assert_eq!(
            Value::from_iter(turns.iter().map(|it| it["role"].clone())),
            json!(["system", "user", "assistant", "user", "assistant", "user"])
        );
        assert!(turns[5] != turns[1] && turns[5] != turns[3], "{turns:?}");
    }
    scratch
        .write("dev.jsonl", &sums(3).replace("What is", "Work out"))
        .run("run shots --reps 1")
        .exits(0);
    assert_eq!(calls().len(), 8);
    scratch
        .write("dev.jsonl", &sums(2))
        .run("run shots")
        .exits(2)
        .says("too few tasks for 2 examples");
}

#[cfg(unix)]
#[test]
fn a_program_gets_its_examples_in_the_prompt() {
    let scratch = Scratch::with_sums(1);
    scratch.write("dev.csv", "question,answer\nHalve 8.,\"8 / 2 = 4\n#### 4\"\n");
    scratch.config(
        "echo",
        "backend = 'command'\ncommand = ['cat']\nexamples = { from = 'dev.csv', n = 1 }",
    );
    let line = scratch.run("run echo --reps 1 --format jsonl").exits(0).json();
    assert_eq!(
        line["reply"],
        "<example>\nHalve 8.\n\n8 / 2 = 4\n#### 4\n</example>\n\nWhat is 1000 + 1000?"
    );
}

#[test]
fn an_example_is_shown_whole_and_never_before_its_own_row() {
    let scratch = Scratch::new();
    scratch.write("s.csv", "question,answer,lang\nHalve 8.,4,de\nHalve 6.,3,fr\n");
    let run = |from: &str, more: &str, flags: &str| {
        let examples = format!("examples = {{ from = '{from}', n = 1 }}");
        scratch.write(
            "a.toml",
            &format!("backend = 'command'\ncommand = ['cat']\n{examples}\n{more}"),
        );
        scratch.run(&format!("run a.toml --suite s.csv --reps 1 --format jsonl {flags}"))
    };
    let lines = run("s.csv", "", "--template {lang}:{question}").exits(0).stdout;
    let first: Value = serde_json::from_str(lines.lines().next().unwrap()).unwrap();
    assert_eq!(first["reply"], "<example>\nHalve 6.\n\n3\n</example>\n\nde:Halve 8.");

    scratch.write("bare.csv", "question,answer\nHalve 2.,1\n");
    run("bare.csv", "template = '{lang}: {prompt}'", "").exits(2).says("has no `lang`");
    scratch.write("own.csv", "question,answer,system\nHalve 2.,1,Be brief.\n");
    run("own.csv", "", "").exits(2).says("has a `system` that no task has");
    scratch.write("odd.csv", "Frage,answer\nHalve 2.,1\n");
    run("odd.csv", "", "").exits(2).says("Flags do not reach `examples`");
}
