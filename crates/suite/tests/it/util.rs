use std::fs;
use std::path::Path;

use pi_eval_suite::{Diagnostic, LoadError, LoadOptions, Suite};
use tempfile::TempDir;

pub fn try_load(
    name: &str,
    text: impl AsRef<[u8]>,
    options: &LoadOptions,
) -> Result<Suite, LoadError> {
    Suite::from_bytes(Path::new(name), text.as_ref(), options)
}

#[track_caller]
pub fn load(name: &str, text: impl AsRef<[u8]>) -> Suite {
    load_with(name, text, &LoadOptions::default())
}

#[track_caller]
pub fn load_with(name: &str, text: impl AsRef<[u8]>, options: &LoadOptions) -> Suite {
    try_load(name, text, options).unwrap_or_else(|error| panic!("{error}"))
}

/// What the user is told about a file that must not load.
#[track_caller]
pub fn refusal(name: &str, text: impl AsRef<[u8]>) -> String {
    try_load(name, text, &LoadOptions::default()).expect_err("it should be refused").to_string()
}

pub fn graded_by(grader: &str) -> LoadOptions {
    LoadOptions { grader: Some(grader.to_owned()), ..LoadOptions::default() }
}

pub fn templated(template: &str) -> LoadOptions {
    LoadOptions { template: Some(template.to_owned()), ..LoadOptions::default() }
}

pub fn keys(suite: &Suite) -> Vec<&str> {
    suite.tasks.iter().map(|task| task.grader.spec().expected().unwrap_or_default()).collect()
}

pub fn ids(suite: &Suite) -> Vec<&str> {
    suite.tasks.iter().map(|task| task.id.as_str()).collect()
}

pub fn grader(suite: &Suite) -> &str {
    suite.tasks[0].grader.spec().grader().unwrap()
}

pub fn checks(problems: &[Diagnostic]) -> Vec<&str> {
    problems.iter().map(|problem| problem.code).collect()
}

pub fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

#[track_caller]
pub fn assert_says(message: &str, part: &str) {
    assert!(message.contains(part), "expected {part:?} in:\n{message}");
}
