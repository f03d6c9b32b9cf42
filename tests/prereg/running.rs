//! Drawing replies once, and judging.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::mpsc;

use crate::repo::{CALLS, LOG, PLAN, Repo};
use crate::support::chat;

const SECOND: &str =
    "\n[[predictions]]\nclaim = 'Old is nearly as good'\nholds_if = 'b.pass_rate > 0.9'\n";

#[test]
fn each_prediction_holds_or_fails_and_the_script_gets_the_comparison() {
    let repo = Repo::new();
    let ran = repo.append(PLAN, SECOND).register().prereg("run").exits(1);
    let top = "\
Does the new model pay for itself?

HELD    New wins, at under three times the cost
        verdict == 'a_better' && cost_ratio < 3
        with cost_ratio = 2.0, verdict = a_better
FAILED  Old is nearly as good
        b.pass_rate > 0.9
        with b.pass_rate = 0.7500
";
    let ran = ran.says(top).says("won 8, lost 0").says("  \"verdict\":\"a_better\"");
    ran.says("judged: 1 of 2 predictions held; 128 replies in all");
}

#[test]
fn older_replies_are_not_used_and_running_again_draws_nothing() {
    let repo = Repo::new();
    repo.files.run("compare --reps 2").exits(0);
    let first = repo.register().json("run", 0);
    assert_eq!(repo.server.task_calls(), 2 * CALLS);
    assert_eq!(first["comparison"]["a"]["reused"], 0);
    let requests = repo.server.requests().len();
    let second = repo.json("run", 0);
    assert_eq!(repo.server.requests().len(), requests);
    assert_eq!(second["predictions"], first["predictions"]);
    assert_eq!(second["attempts"].as_array().unwrap().len(), 2);
    repo.prereg("run --fresh").exits(2);
}

#[test]
fn a_command_that_can_change_unseen_is_not_asked_again() {
    let repo = Repo::new();
    repo.files
        .config("app", "backend = 'command'\ncommand = ['sh', '-c', 'echo >> calls; echo 7']");
    repo.edit(PLAN, "\"old\"", "'app'").predict("wins == 32").register();
    repo.prereg("run").exits(0);
    repo.prereg("run").exits(0);
    assert_eq!(repo.files.read("calls").len(), CALLS / 2);
}

#[test]
fn a_locked_rule_is_not_exploratory_and_savings_replay_alike() {
    for settings in ["rule = 'rate'", "frugal = true", "stop_early = true\nseed = 4\nfrugal = true"]
    {
        let repo = Repo::new();
        let ran = repo.edit(PLAN, "rule = \"strict\"", settings).register().json("run", 0);
        assert_eq!(ran["comparison"]["exploratory"], false);
        assert_eq!(repo.server.task_calls() < CALLS, settings.contains("frugal"));
        assert!(repo.json("check", 0)["drift"].is_null());
    }
}

#[test]
fn dollars_are_numbers_and_an_unknown_figure_never_holds() {
    let repo = Repo::new();
    repo.predict("a.cost_usd == 64 * 120 * 2 / 1000000 && interval[0] > 0").register();
    repo.prereg("run").exits(0);
    let repo = Repo::new();
    repo.edit("pi-eval.toml", "price = { input = 1, output = 1 }", "");
    assert_eq!(repo.json("lock", 0)["unpriced"], serde_json::json!(["old"]));
    repo.commit().prereg("run").exits(1).says("FAILED").says("cost_ratio = unknown");
}

/// The weak model rejects its last few tasks until the flag is set.
fn with_outage() -> (Repo, Arc<AtomicBool>) {
    let mended = Arc::new(AtomicBool::new(false));
    let is_mended = mended.clone();
    let server = chat::serve(move |request| match request.sum() {
        Some((29.., _)) if request.body["model"] == "weak" && !is_mended.load(SeqCst) => {
            chat::error(400, "invalid_request_error", "not now")
        }
        _ => chat::behave(request),
    });
    (Repo::on(server, "weak"), mended)
}

#[test]
fn there_is_no_judgement_until_the_replies_that_matter_arrive() {
    let (repo, mended) = with_outage();
    let ran = repo.register().prereg("run").exits(4).says("No judgement");
    assert!(!["HELD", "FAILED", "Analysis"].iter().any(|word| ran.stdout.contains(word)));
    assert!(repo.json("check", 4)["predictions"][0]["held"].is_null());
    mended.store(true, SeqCst);
    let before = repo.server.task_calls();
    repo.prereg("run").exits(0).says("HELD").says("no judgement: replies were missing");
    assert_eq!(repo.server.task_calls() - before, 6);
}

#[test]
fn a_missing_reply_keeps_open_only_what_it_could_change() {
    // Seven tasks of the second side are cut off for good, and it passes the rest.
    let cases = [
        ("a.pass_rate == 1 && b.pass_rate > 0.7 && cost_ratio == 2", 0),
        ("losses > 0", 1),
        ("b.pass_rate > 0.9", 4),
        ("wins != 3", 4),
    ];
    for (holds_if, code) in cases {
        let repo = Repo::on(chat::models(), "cut");
        // One cluster keeps the verdict itself out of their reach.
        let clustered = repo.files.read("suite.jsonl").replace("{", "{\"cluster\":\"one\",");
        repo.files.write("suite.jsonl", &clustered);
        repo.predict(holds_if).register().prereg("run").exits(code);
    }
}

#[test]
fn another_or_an_emptied_store_cannot_draw_again() {
    let (repo, _) = with_outage();
    repo.register().prereg("run --store replies").exits(4);
    let calls = repo.server.task_calls();
    repo.prereg("run --store other").exits(3).says("second draw");
    std::fs::rename(repo.files.path("replies"), repo.files.path("moved")).unwrap();
    repo.prereg("run").exits(3).says("second draw");
    assert_eq!(repo.server.task_calls(), calls);
    repo.prereg("check --store moved").exits(4).says("refused over its replies");
}

#[test]
fn a_killed_attempt_is_logged_and_resumed() {
    let (reached, wait) = mpsc::channel();
    let (release, held) = mpsc::channel::<()>();
    let held = std::sync::Mutex::new(held);
    let server = chat::serve(move |request| {
        if matches!(request.sum(), Some((20, _))) {
            let _ = reached.send(());
            let _ = held.lock().unwrap().recv();
        }
        chat::behave(request)
    });
    let repo = Repo::on(server, "weak");
    let command = ["prereg", "run", PLAN, "--concurrency", "1"];
    let mut child = repo.register().files.command(&command).spawn().unwrap();
    wait.recv().unwrap();
    child.kill().and_then(|()| child.wait()).unwrap();
    drop(release);

    repo.prereg("run --store other").exits(3).says("second draw");
    repo.prereg("run").exits(0).says("cut short after drawing replies");
    assert!(repo.server.task_calls() <= CALLS + 3);
    repo.prereg("check").exits(0);
}

#[test]
fn a_side_that_resolves_anew_does_not_start_again() {
    let (repo, _) = with_outage();
    repo.files
        .write("app.sh", "echo 7 #\n")
        .config("app", "backend = 'command'\ncommand = ['sh', 'app.sh']");
    repo.edit(PLAN, "\"new\"", "'app'")
        .predict("b.pass_rate > 0.7")
        .register()
        .prereg("run")
        .exits(4);
    repo.edit("app.sh", "\n", "\r\n").prereg("run").exits(3).says("resolves to other settings");
}

#[test]
fn two_attempts_at_once_take_turns() {
    let repo = Repo::new();
    repo.register();
    let children = [(); 2].map(|()| repo.files.command(&["prereg", "run", PLAN]).spawn().unwrap());
    assert!(children.into_iter().all(|child| child.wait_with_output().unwrap().status.success()));
    assert_eq!(repo.server.task_calls(), CALLS);
    assert_eq!(repo.files.read(LOG).matches("\"started\"").count(), 2);
}

#[test]
fn a_failing_script_is_an_error_and_its_output_stays_text() {
    let repo = Repo::new();
    repo.files.write("analysis/verdict.sh", "printf '\\033[2Jhalf\\n'; echo broke >&2; exit 3\n");
    let ran = repo.register().prereg("run").exits(2).says("HELD").says("half").says("  broke");
    assert!(!ran.says("The analysis failed").stdout.contains('\u{1b}'));
    repo.prereg("check --skip-analysis").exits(0);
}

#[test]
fn a_file_that_the_script_writes_does_not_break_the_lock() {
    let repo = Repo::new();
    repo.edit(PLAN, r#""sh", "../analysis/verdict.sh""#, "'tee', 'comparison.json'").register();
    repo.prereg("run").exits(0);
    assert!(repo.files.read("prereg/comparison.json").starts_with("{\"schema_version\":1,"));
    repo.prereg("check").exits(0);
}
