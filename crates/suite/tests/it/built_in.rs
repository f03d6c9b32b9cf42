//! The suites, schema and reference that ship with the crate.

use std::fs;
use std::path::{Path, PathBuf};

use pi_eval_suite::{LoadOptions, Suite, built_in_names, expr, schema, validate};

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

fn open(path: impl AsRef<Path>) -> Suite {
    Suite::load(path.as_ref(), &LoadOptions::default()).unwrap_or_else(|error| panic!("{error}"))
}

#[test]
fn every_file_of_tasks_is_built_in_under_its_name() {
    let mut on_disk = Vec::new();
    for entry in ["tasks", "suites"]
        .into_iter()
        .flat_map(|folder| fs::read_dir(in_repository(folder)).unwrap())
    {
        let path = entry.unwrap().path();
        if path.is_dir() {
            continue;
        }
        let name = path.file_stem().unwrap().to_str().unwrap().to_owned();
        assert_eq!(open(&name).fingerprint(), open(&path).fingerprint(), "{name}");
        on_disk.push(name);
    }
    assert!(built_in_names().all(|name| on_disk.iter().any(|file| file == name)));
}

#[test]
fn the_traps_are_proven_with_no_warning() {
    let traps = open("traps");
    let problems: Vec<String> = validate(&traps).iter().map(ToString::to_string).collect();
    assert!(problems.is_empty(), "{}", problems.join("\n"));
    assert!(traps.tasks.len() >= 150);
    for task in &traps.tasks {
        assert!(
            !task.gold.is_empty() && !task.decoys.is_empty(),
            "{} lacks a written proof",
            task.id
        );
        assert!(
            task.derive.is_some() || task.grader.spec().grader() != Some("number"),
            "{} lacks `derive`",
            task.id
        );
    }
}

#[test]
fn the_schema_file_is_current() {
    let (path, current) = (in_repository("schemas/suite.schema.json"), format!("{:#}\n", schema()));
    if std::env::var_os("UPDATE_GENERATED").is_some() {
        fs::write(&path, &current).unwrap();
    }
    assert!(
        fs::read_to_string(path).unwrap() == current,
        "stale: run this test again with UPDATE_GENERATED=1"
    );
}

#[test]
fn the_manual_names_every_function_and_built_in_suite() {
    let manual = fs::read_to_string(in_repository("docs/suites.md")).unwrap();
    for name in expr::function_names().chain(built_in_names()) {
        assert!(
            manual.contains(&format!("`{name}`")) || manual.contains(&format!("`{name}(")),
            "docs/suites.md lacks {name}"
        );
    }
}
