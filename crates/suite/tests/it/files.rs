//! Folders, `include` and `defaults`.

use std::path::Path;

use pi_eval_core::file::read_text;
use pi_eval_suite::{LoadError, LoadOptions, Suite, prove};
use serde_json::json;

use crate::util::*;

fn task(id: &str, key: &str) -> String {
    format!("[[tasks]]\nid = '{id}'\nprompt = 'Ask {id}'\ngrader = 'exact'\nexpected = '{key}'\n")
}

fn open(files: &[(&str, &str)], start: &str) -> Result<Suite, LoadError> {
    Suite::load(&folder(files).path().join(start), &LoadOptions::default())
}

#[test]
fn a_folder_pools_its_files_and_skips_clutter() {
    let (a, b) = (task("a", "x"), task("b", "x"));
    let files = [
        ("s/b.toml", &*b),
        ("s/deep/a.toml", &a),
        ("s/copy.toml", &b),
        ("s/README.md", "#"),
        ("s/._a.toml", "\0"),
        ("s/~$a.xlsx", ""),
    ];
    let suite = open(&files, "s").unwrap();
    assert_eq!((suite.name.as_str(), ids(&suite)), ("s", vec!["b", "a"]));
    assert!(prove(&suite).is_empty());
}

#[test]
fn a_task_reached_twice_counts_once_even_through_a_cycle() {
    let (a, b) = (
        format!("name = 'top'\ninclude = ['p/b.toml', 'p', '.']\n{}", task("a", "x")),
        format!("include = '../a.toml'\n{}", task("b", "x")),
    );
    let suite = open(&[("a.toml", &a), ("p/b.toml", &b)], "a.toml").unwrap();
    assert_eq!((suite.name.as_str(), ids(&suite)), ("top", vec!["b", "a"]));
}

#[test]
fn different_tasks_with_one_id_load_but_fail_their_proof() {
    let suite = open(&[("a.toml", &task("a", "x")), ("b.toml", &task("a", "y"))], "").unwrap();
    let problems = prove(&suite);
    assert_eq!(checks(&problems), ["duplicate-id"]);
    assert!(
        problems[0].file.as_ref().unwrap().ends_with("b.toml")
            && problems[0].message.contains("a.toml:1")
    );
}

#[test]
fn defaults_reach_included_files_and_skip_graders_that_have_no_use_for_them() {
    let top = "include = 'rows.csv'\n[defaults]\ngrader = 'number'\ntol = 0.25\nmeta.set = 'dev'\n\
               [[tasks]]\nprompt = 'own'\ngrader = 'exact'\nexpected = 'x'\nmeta.by = 'me'";
    for start in ["z.toml", ""] {
        let suite =
            open(&[("z.toml", top), ("rows.csv", "question,answer,tol\np,1,\nq,2,0.5")], start)
                .unwrap();
        let tolerances: Vec<_> =
            suite.tasks.iter().map(|task| json!(task.grader.spec())["tol"].clone()).collect();
        assert_eq!(tolerances, [json!("0.25"), json!("0.5"), json!(null)]);
        assert_eq!(json!(suite.tasks[2].meta), json!({"set": "dev", "by": "me"}));
    }
}

#[test]
fn a_fault_in_defaults_is_reported_once_where_it_stands() {
    let error = open(
        &[("s.toml", &format!("[defaults]\ncatgory = 'x'\n{}{}", task("a", "x"), task("b", "x")))],
        "s.toml",
    )
    .unwrap_err();
    assert_eq!((checks(&error.problems), error.problems[0].line), (vec!["unknown-key"], Some(2)));
    assert_says(
        &refusal("s.yaml", "defaults: {tol: 1}\n---\n- {prompt: p, grader: number, expected: 1}"),
        "apply to no task",
    );
}

#[test]
fn truncation_is_declared_for_the_whole_suite() {
    let (failing, plain) = (format!("truncated = 'fail'\n{}", task("a", "x")), task("b", "x"));
    assert!(
        open(&[("s.toml", "truncated = 'fail'\ninclude = 'b.toml'"), ("b.toml", &plain)], "s.toml")
            .unwrap()
            .truncated_fails
    );
    assert_eq!(
        checks(&open(&[("a.toml", &failing), ("b.toml", &plain)], "").unwrap_err().problems),
        ["truncated"]
    );
}

#[test]
fn missing_paths_are_named() {
    assert_says(
        &open(&[("s.toml", "\ninclude = ['gone.toml']")], "s.toml").unwrap_err().to_string(),
        "s.toml:2: error[read]: there is no file",
    );
    assert_says(
        &Suite::load(Path::new("startr"), &LoadOptions::default()).unwrap_err().to_string(),
        "built-in suite `starter`?",
    );
    assert_says(&open(&[("notes.md", "")], "").unwrap_err().to_string(), "the suite has no tasks");
    assert_says(
        &read_text(Path::new("gone.toml")).unwrap_err().to_string(),
        "gone.toml: error[read]",
    );
}

#[test]
fn a_built_in_suite_can_be_included() {
    assert!(open(&[("s.toml", "include = ['starter']")], "s.toml").unwrap().tasks.len() >= 60);
}
