//! Loading, fingerprinting and validating.

use crate::support::Scratch;
use crate::{FIX, FIXED, patch, project, unsandboxed};

fn checks(scratch: &Scratch, code: i32) -> Vec<String> {
    let report = scratch.json("validate", code);
    let problems = report["problems"].as_array().unwrap().iter();
    problems.map(|problem| problem["check"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_sound_task_is_proven() {
    let inline = format!("decoys = ['''\n{}''']", patch("add() { echo 2; }"));
    assert_eq!(checks(&unsandboxed(2, &inline), 0), [""; 0]);
}

#[test]
fn each_unsound_task_is_named() {
    for (file, text, check) in [
        ("gold.patch", patch("add() { echo 7; }"), "gold"),
        ("gold.patch", patch(FIXED).replace("-add", "-sum"), "gold"),
        ("oracle/check.sh", "no-such-program".to_owned(), "gold"),
        ("oracle/check.sh", "true".to_owned(), "untouched"),
        ("decoy.patch", patch("add() { echo 8; }"), "decoy"),
        ("decoy.patch", patch("x").replace("lib.sh", "other.sh"), "decoy"),
    ] {
        let scratch = unsandboxed(1, "decoys = '{id}/decoy.patch'");
        scratch.write("suite/t0/decoy.patch", &patch("")).write(&format!("suite/t0/{file}"), &text);
        assert_eq!(checks(&scratch, 1), [check], "{text}");
        scratch.agent("it", FIX, "").run("run it").exits(3).says("faulty tasks");
    }
}

#[test]
fn an_oracle_that_an_early_exit_passes_gets_a_warning() {
    let scratch = unsandboxed(1, "");
    scratch.write(
        "suite/t0/oracle/check.sh",
        "eval \"$(cat lib.sh)\"; [ $(add 1 1) = 2 ] && echo $((6 * 7))",
    );
    assert_eq!(checks(&scratch, 0), ["early-exit"]);
    let suite = scratch.read("suite/tasks.toml") + "finished = '^42$'\n";
    assert_eq!(checks(scratch.write("suite/tasks.toml", &suite), 0), [""; 0]);
}

#[test]
fn a_badly_written_task_is_placed_and_explained() {
    for (line, says) in [
        ("workspace = 'nowhere'", "tasks.toml:10: error[workspace]"),
        ("workspace = 't0'", "the agent could read"),
        ("gold = 'lost.patch'", "name a patch file"),
        ("grader = 'number'\nworkspace = 't0/start'", "remove `grader`"),
        ("finished = '('", "not a regular expression"),
        ("no_sandbox = true", "unknown key"),
    ] {
        let scratch = unsandboxed(1, "");
        scratch.write("suite/tasks.toml", &(scratch.read("suite/tasks.toml") + line));
        scratch.run("validate suite/tasks.toml").exits(2).says(says);
    }
}

#[test]
fn the_fingerprint_covers_the_files_but_not_caches() {
    let scratch = unsandboxed(1, "");
    let fingerprint = || scratch.json("validate", 0)["fingerprint"].to_string();
    let first = fingerprint();
    scratch.write("suite/t0/start/__pycache__/a.pyc", "").write("suite/t0/start/.git/HEAD", "");
    assert_eq!(fingerprint(), first);
    scratch.write("suite/t0/start/notes", "");
    let second = fingerprint();
    scratch.write("suite/t0/oracle/notes", "");
    assert!(first != second && second != fingerprint());
}

#[cfg(target_os = "linux")]
#[test]
fn with_no_working_sandbox_nothing_runs_until_the_user_opts_out() {
    let scratch = project(1, "");
    scratch.agent("it", "", "").write("answers.json", r#"{"t0": ""}"#);
    std::fs::create_dir(scratch.path("bin")).unwrap();
    std::os::unix::fs::symlink("/bin/sh", scratch.path("bin/sh")).unwrap();
    let path = scratch.path("bin");
    let scratch = scratch.env("PATH", path.to_str().unwrap());
    let check = "check --grader command --command true";
    for line in ["validate", "run it", "preflight it", "grade --answers answers.json", check] {
        scratch.run(line).exits(3).says("apt install bubblewrap").says("--no-sandbox");
    }
    std::os::unix::fs::symlink("/bin/false", scratch.path("bin/bwrap")).unwrap();
    scratch.run("run it").exits(3).says("the sandbox cannot start");
    scratch.run("run it --no-sandbox").exits(0).says("UNSANDBOXED: it ran with no sandbox");
}

#[test]
#[ignore = "needs bubblewrap and Python"]
fn the_built_in_bugs_are_proven_with_no_warning() {
    let report = Scratch::new().json("validate bugs", 0);
    assert!(report["tasks"].as_u64().unwrap() >= 12);
    assert_eq!(report["problems"], serde_json::json!([]));
}
