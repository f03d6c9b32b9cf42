//! The study in `prereg/` still checks.

use crate::support::Scratch;

/// Checks a copy, so that this needs no history.
fn check(flags: &str) -> serde_json::Value {
    let (copy, root) = (Scratch::new(), env!("CARGO_MANIFEST_DIR"));
    for folder in ["prereg", "analysis"] {
        for file in copy.files(&format!("{root}/{folder}")) {
            let target = copy.path("").join(file.strip_prefix(root).unwrap());
            std::fs::create_dir_all(target.parent().unwrap()).unwrap();
            std::fs::copy(file, target).unwrap();
        }
    }
    copy.json(&format!("prereg check prereg/repetition/plan.toml {flags}"), 0)
}

#[test]
fn its_replies_give_the_logged_judgement() {
    let report = check("--skip-analysis");
    assert_eq!(report["comparison"]["calls"], 432);
    assert_eq!(report["lock"]["amends"], serde_json::json!([]));
}

#[test]
#[ignore = "needs python3"]
fn its_analysis_runs() {
    let report = check("");
    assert!(report["analysis"]["output"].as_str().unwrap().contains("arithmetic (20 tasks)"));
}
