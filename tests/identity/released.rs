//! What version 1 of each format stored opens whole.

use serde_json::{Value, json};

use crate::support::{Ran, Scratch};

/// Copies the fixture in the folder `name` to the folder `to`.
fn unpack(scratch: &Scratch, name: &str, to: &str) {
    let root = format!("{}/tests/released/{name}", env!("CARGO_MANIFEST_DIR"));
    for file in scratch.files(&root) {
        let name = file.strip_prefix(&root).unwrap().display();
        scratch.write(&format!("{to}/{name}"), &std::fs::read_to_string(&file).unwrap());
    }
}

/// Its server is gone, and its program notes each call in `calls`.
fn project() -> Scratch {
    let scratch = Scratch::new();
    unpack(&scratch, "project", ".");
    scratch
}

#[test]
fn every_reply_is_used_and_none_is_bought_again() {
    let scratch = project();
    for side in ["model", "listed", "keyed", "@model", "@listed", "@keyed", "@opaque", "taped"] {
        for _ in 0..2 {
            let report = scratch.json(&format!("run {side} --reps 2 --store store"), 0);
            assert_eq!(json!([report["passed"], report["n"]]), json!([8, 8]), "{side}");
            assert!(!report.to_string().contains("dummy"), "{report}");
        }
    }
    assert!(!scratch.path("calls").exists());
    assert_eq!(scratch.json("show --store store", 0)["runs"].as_array().unwrap().len(), 4);
    assert!(!scratch.run("show keyed --store store --format json").stdout.contains("dummy"));
}

#[test]
fn a_run_of_version_1_is_held_to_its_facts_from_its_first_use_on() {
    let scratch = project();
    scratch.run("run listed --reps 2 --store store").exits(0);
    scratch.write("app.sh", "echo 7");
    assert_eq!(scratch.json("run listed --reps 2 --store store", 0)["passed"], 0);
    assert_eq!(scratch.json("merge store --store copy", 0)["runs"], 5);
}

#[test]
fn a_review_under_way_and_the_gates_state_are_as_they_were() {
    let scratch = Scratch::with_repository();
    scratch.write("repo/pi-eval.toml", "[gate]\ngit = true\n");
    unpack(&scratch, "agents/review", "repo/.pi-eval/review");
    unpack(&scratch, "agents/git", "repo/.git");
    let status = |of: &str, code| {
        let mut command = scratch.command(&[of, "status", "--format", "json"]);
        Ran::from(command.current_dir(scratch.path("repo")).output().unwrap()).exits(code).json()
    };
    let (now, then) = (status("review", 4), include_str!("../released/agents/review-status.json"));
    let mut then: Value = serde_json::from_str(then).unwrap();
    then["calls_file"] = now["calls_file"].clone();
    assert_eq!(now, then);
    assert_eq!(status("gate", 0)["recent"][0]["detail"], "git push");
}

#[test]
fn a_debate_is_as_it_was() {
    let scratch = Scratch::new();
    unpack(&scratch, "debate", "d");
    let mut then: Value = serde_json::from_str(&scratch.read("d/status.json")).unwrap();
    then["conclusion"] = scratch.json("debate transcript d", 0)["turns"][4]["text"].clone();
    assert_eq!(scratch.json("debate status d", 0), then);
    scratch.run("debate transcript d --format html").exits(0).says("Point 3").says("Point 7");
}
