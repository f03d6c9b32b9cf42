//! The store and the recordings of version 1 open whole.

use serde_json::json;

use crate::support::Scratch;

/// A copy of the fixture. Its server is gone, and its program notes each call in `calls`.
fn project() -> Scratch {
    let (scratch, root) =
        (Scratch::new(), concat!(env!("CARGO_MANIFEST_DIR"), "/tests/released/project"));
    for file in scratch.files(root) {
        let name = file.strip_prefix(root).unwrap().to_str().unwrap();
        scratch.write(name, &std::fs::read_to_string(&file).unwrap());
    }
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
