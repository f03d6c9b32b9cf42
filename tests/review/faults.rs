//! Whatever breaks, the status is true and nobody is trapped.

use serde_json::json;

use crate::site::{Site, Stopped, findings, lines, wait_until};

const HANG: &str = "echo $$ >pid.tmp; mv pid.tmp pid; exec sleep 600";

fn wait_for_the_reviewer_to_die(site: &Site) {
    // A zombie has no command line.
    let line = format!("ps -o args= -p {} || true", site.0.read("pid").trim());
    wait_until(|| !site.sh(&line).starts_with("sleep"));
}

#[test]
fn a_malformed_reply_is_asked_for_again() {
    let site = Site::at_work();
    site.replies("review", &["Looks good!", ""]).stop().lets_go("converged after 1 round");
    assert!(site.prompt("review-2").contains("could not be read"));
    assert_eq!(site.calls().len(), 3);
}

#[test]
fn a_reviewer_that_dies_or_says_nothing_leaves_it_not_reviewed() {
    for script in ["echo 'STATUS: CONVERGED'; exit 1", "kill -9 $$", "true", "echo LGTM"] {
        let site = Site::at_work();
        for n in 1..=9 {
            site.script(&format!("review-{n}"), script);
        }
        for is_still_armed in [true, true, false] {
            site.stop().lets_go("not reviewed");
            assert_eq!(site.status("not_reviewed", 1)["armed"], is_still_armed, "{script}");
        }
    }
}

#[test]
fn a_reviewer_or_a_check_that_hangs_is_ended() {
    for checks in [String::new(), format!("checks = ['cd ..; {HANG}']")] {
        let site = Site::new();
        site.project(&format!("[review]\ntimeout = 2\n{checks}"))
            .start()
            .write("sum.py", &lines(20));
        site.script("review-1", HANG).stop().lets_go("ran over");
        site.status("not_reviewed", 1);
        if site.0.path("pid").exists() {
            wait_for_the_reviewer_to_die(&site);
        }
    }
}

#[test]
fn a_kill_in_the_middle_of_a_round_is_not_reviewed_and_the_next_stop_goes_on() {
    let site = Site::at_work();
    let mut hook = site.script("review-1", HANG).fire(json!({}));
    site.wait_for("pid");
    site.status("reviewing", 4);
    hook.kill().and_then(|()| hook.wait()).unwrap();
    wait_for_the_reviewer_to_die(&site);
    site.status("not_reviewed", 1);
    site.stop().lets_go("converged");
}

#[test]
fn cancel_ends_a_round_in_progress() {
    let site = Site::at_work();
    let hook = site.script("review-1", HANG).fire(json!({}));
    site.wait_for("pid");
    site.run(&["cancel"]).exits(0);
    Stopped::from(hook).lets_go("cancelled");
    site.status("cancelled", 1);
    wait_for_the_reviewer_to_die(&site);
}

#[test]
fn two_hooks_at_once_pay_for_one_round() {
    let site = Site::at_work();
    let reply = findings("STATUS", &["F1-1 [MECHANICAL] Leak"]);
    site.script("review-1", &format!("until [ -e go ]; do sleep 0.05; done; echo '{reply}'"));
    let hooks = [site.fire(json!({})), site.fire(json!({}))];
    site.wait_for("prompts/review-1");
    site.0.write("go", "");
    for hook in hooks {
        Stopped::from(hook).blocks("F1-1");
    }
    assert_eq!(site.calls(), ["review-1"]);
    assert_eq!(site.status("blocked", 4)["rounds"], 1);
}

#[test]
fn an_agent_that_the_reviewer_runs_does_not_wait_for_the_review() {
    let site = Site::new();
    site.project("[review]\ntimeout = 60\n").start().write("sum.py", &lines(20));
    let event = json!({"hook_event_name": "Stop", "session_id": "inner", "cwd": "repo"});
    let stop = format!("echo '{event}' | '{}' hook codex >inner", env!("CARGO_BIN_EXE_pi-eval"));
    site.script("review-1", &format!("{stop}; echo 'STATUS: CONVERGED'"));
    site.stop().lets_go("converged");
    assert!(site.0.read("inner").contains("under review"));
}

#[test]
fn a_stop_event_that_cannot_be_read_is_recorded_as_not_reviewed() {
    let site = Site::new();
    let stop = || Stopped::from(site.fire(json!({"session_id": 7})));
    assert_eq!(stop().lets_go("").notice, "");
    site.start();
    stop().lets_go("not reviewed");
    site.status("not_reviewed", 1);
}

#[test]
fn a_hook_that_breaks_lets_the_user_go() {
    let site = Site::at_work();
    site.sh("echo broken >.git/index");
    site.stop().lets_go("not reviewed: git failed");
    site.status("not_reviewed", 1);
}

#[test]
fn an_edited_deleted_or_replayed_file_is_detected() {
    for line in [
        "sed -i.bak s/blocked/converged/ result.json",
        "sed -i.bak 's/\"decision\": \"findings\"/\"decision\": \"converged\"/' state.json",
        "rm result.json",
        "rm state.json",
        ": >state.json",
        "rm -r ../review",
        "rm armed ../../.git/pi-eval-review.armed",
        "cp ../../../converged/result.json .",
        "cp ../../../converged/*.json .",
        "cp ../../../converged/result.json state.json",
        "cp ../../../converged/*.json . && rm ../../.git/pi-eval-review.json",
        "cp ../../../armed/*.json .",
    ] {
        let site = Site::at_work();
        site.stop().lets_go("converged");
        site.sh("cp -r .pi-eval/review ../converged");
        site.start().sh("cp -r .pi-eval/review ../armed");
        site.replies("review", &["", &findings("STATUS", &["F1-1 [MECHANICAL] Leak"])]).stop();
        site.sh(&format!("cd .pi-eval/review; {line}"));
        assert_eq!(site.run(&["status"]).code, 3, "{line}");
        site.stop();
        assert_ne!(site.run(&["status"]).code, 0, "{line}");
        site.run(&["cancel"]).exits(0);
        site.stop().lets_go("");
        site.start().status("armed", 4);
    }
}

#[test]
fn a_converged_result_that_is_changed_no_longer_counts() {
    for line in ["rm result.json", "sed -i.bak 's/\"rounds\": 1/\"rounds\": 2/' result.json"] {
        let site = Site::at_work();
        site.stop().lets_go("converged");
        site.sh(&format!("cd .pi-eval/review; {line}"));
        site.stop();
        site.status("tampered", 3);
    }
}

#[test]
fn deleting_the_loops_folder_is_told_to_the_user() {
    let site = Site::at_work();
    site.sh("rm -r .pi-eval");
    site.stop().lets_go("not reviewed: state.json was deleted");
    site.status("tampered", 3);
}
