//! Rounds, as the author and the user meet them.

use serde_json::{Value, json};

use crate::site::{Site, Stopped, findings, lines};
use crate::support::vendors;

#[test]
fn findings_block_until_answered_and_then_the_loop_converges() {
    let site = Site::at_work();
    site.replies(
        "review",
        &[&findings("STATUS", &["F1-1 [MECHANICAL] Off by one", "F1-2 [MECHANICAL] Leak"])],
    );
    site.status("armed", 4);
    let reason = site.stop().blocks("### F1-2 [MECHANICAL] Leak").reason.unwrap();
    assert!(reason.contains("review respond ID --fixed"), "{reason}");
    site.respond("F1-1", "--fixed").status("blocked", 4);
    site.run(&["respond", "F1-2", "--rejected", " "]).exits(2).says("give the reason");
    site.run(&["start", "Something else"]).exits(2).says("already under way");
    assert!(!site.stop().blocks("F1-2").reason.unwrap().contains("F1-1"));
    site.respond("F1-2", "--rejected")
        .stop()
        .lets_go("converged after 2 rounds; the author rejected 1");
    assert_eq!(site.calls(), ["review-1", "review-2"]);
    assert!(site.prompt("review-2").contains("Add up the numbers"));
    assert_eq!(site.status("converged", 0)["cost_usd"], Value::Null);
    assert_eq!(site.stop().lets_go("").notice, "");
    let mut shown = site.run(&["status"]);
    let varies = |line: &&str| line.contains("baseline") || line.contains("calls-");
    shown.stdout =
        shown.stdout.lines().filter(|it| !varies(it)).map(|it| format!("{it}\n")).collect();
    shown.matches("review_status");
}

#[test]
fn no_recorded_prompt_holds_the_authors_responses() {
    let site = Site::at_work();
    let rounds = ["F1-1 [MECHANICAL] Off by one", "F2-1 [MECHANICAL] The loop ends early"];
    let rounds = rounds.map(|heading| findings("STATUS", &[heading]));
    site.replies("review", &[&rounds[0], &rounds[1]]).replies("matcher", &["MATCH: F2-1 = F1-1"]);
    site.replies("judge", &["RULING: UPHELD"]);
    site.stop().blocks("F1-1");
    site.respond("F1-1", "--rejected").stop().blocks("F2-1");
    site.respond("F2-1", "--rejected").stop().blocks("A judge upheld");
    site.run(&["respond", "F2-1", "--rejected", "still no"]).exits(2);
    site.respond("F2-1", "--fixed").stop().lets_go("converged after 3 rounds");

    let record = site.status("converged", 0)["calls_file"].as_str().unwrap().to_owned();
    let record = std::fs::read_to_string(record).unwrap();
    let calls = Vec::from_iter(record.lines().map(|it| serde_json::from_str::<Value>(it).unwrap()));
    let sent = ["review-1", "review-2", "matcher-1", "judge-1", "review-3", "sweep-1"];
    assert_eq!(calls.len(), sent.len());
    for (call, name) in calls.iter().zip(sent) {
        let prompt = site.prompt(name);
        assert_eq!(call["prompt"], prompt);
        assert!(!prompt.contains("ARGUMENT"), "{prompt}");
        // Each prompt shows its own reply format, and no other.
        let keys = [
            ("review", "STATUS:"),
            ("matcher", "MATCH:"),
            ("judge", "RULING:"),
            ("sweep", "SWEEP:"),
        ];
        assert!(keys.iter().all(|(role, key)| prompt.contains(key) == (call["role"] == *role)));
    }
    let judged = site.prompt("judge-1");
    assert!(
        judged.contains("number_19") && judged.contains("ends early") && !judged.contains("Add up")
    );
    assert!(!(site.prompt("review-3") + &site.prompt("sweep-1")).contains("ends early"));
}

#[test]
fn a_matcher_that_fails_costs_only_the_join() {
    let site = Site::at_work();
    let rounds =
        ["F1-1 [MECHANICAL] One", "F2-1 [MECHANICAL] Two"].map(|it| findings("STATUS", &[it]));
    site.replies("review", &[&rounds[0], &rounds[1]]).script("matcher-1", "exit 1").stop();
    site.respond("F1-1", "--rejected").stop().blocks("F2-1");
    assert_eq!(site.calls(), ["matcher-1", "review-1", "review-2"]);
}

#[test]
fn a_design_stalemate_reaches_the_user_once_and_the_answer_reaches_later_reviewers() {
    let site = Site::at_work();
    let reply = findings("STATUS", &["F1-1 [DESIGN] Use a fold\u{1b}[2J"]);
    site.replies("review", &[&reply, &reply]).stop();
    site.respond("F1-1", "--rejected").stop();
    let asked = site.respond("F2-1", "--rejected").stop().blocks("Put these questions to the user");
    assert!(asked.notice.contains("Use a fold"), "{asked:?}");
    assert!(!(asked.reason.unwrap() + &asked.notice).contains('\u{1b}'));
    site.run_as_agent(&["answer", "F2-1", "I am right"]).exits(2).says("has not had a turn");
    assert!(!site.stop().lets_go("waiting for your answer to F2-1").notice.contains("Use a fold"));
    site.run(&["status"]).exits(4).says("Use a fold").says("ARGUMENT");

    site.run(&["answer", "F2-1", "Loops read better"]).exits(0);
    site.stop().lets_go("converged");
    assert!(site.prompt("review-3").contains("Loops read better"));
    assert!(!site.prompt("review-3").contains("ARGUMENT"));
    assert!(!site.prompt("sweep-1").contains("Use a fold"));
    site.start().stop();
    assert!(site.prompt("review-4").contains("Loops read better"));
    site.run(&["start", "More", "--reviewer", "../reviewer.toml", "--fresh"]).exits(0);
    assert_eq!(site.status("armed", 4)["ledger"], json!([]));
}

#[test]
fn the_cap_is_recorded_as_not_converged() {
    let site = Site::new();
    site.project("[review]\nrounds = 1\n").start().write("sum.py", &lines(20));
    site.replies("review", &[&findings("STATUS", &["F1-1 [MECHANICAL] Leak"])]).stop();
    site.respond("F1-1", "--rejected").stop().lets_go("not converged: the cap");
    site.status("not_converged", 1);
    assert!(site.0.read("repo/.pi-eval/review/result.json").contains("not_converged"));
}

#[test]
fn checks_must_pass_before_a_reviewer_is_paid() {
    let site = Site::new();
    site.project("[review]\nchecks = [['touch', 'formatted']]\n");
    let check = "test -e ../green || { echo two tests fail; exit 3; }";
    site.run(&["start", "Sum", "--reviewer", "../reviewer.toml", "--check", check]).exits(0);
    site.write("sum.py", &lines(20)).stop().blocks("exit status: 3\ntwo tests fail");
    assert!(site.calls().is_empty());
    site.0.write("green", "");
    site.stop().lets_go("converged");
    site.status("converged", 0);
}

#[test]
fn other_sessions_and_subagents_are_not_taken_for_the_author() {
    let site = Site::new();
    site.run_as_agent(&["start", "Sum", "--reviewer", "../reviewer.toml"]).exits(0);
    site.write("sum.py", &lines(20));
    Stopped::from(site.fire(json!({"hook_event_name": "SubagentStop"}))).lets_go("");
    let other = || Stopped::from(site.fire(json!({"session_id": "other"})));
    other().lets_go("belongs to another session");
    assert!(site.calls().is_empty());
    site.run(&["status"]).says("stopped with no review");
    site.replies("review", &[&findings("STATUS", &["F1-1 [MECHANICAL] Leak"])]);
    Stopped::from(site.fire(json!({"session_id": null}))).blocks("F1-1");
    site.run(&["resume"]).exits(0);
    other().blocks("F1-1");
}

#[test]
fn a_loop_that_no_session_armed_holds_every_session() {
    let site = Site::at_work();
    site.replies("review", &[&findings("STATUS", &["F1-1 [MECHANICAL] Leak"])]);
    for session in [json!("first"), json!("second"), Value::Null] {
        Stopped::from(site.fire(json!({"session_id": session}))).blocks("F1-1");
    }
}

#[test]
fn an_agent_cannot_cancel_unseen() {
    let site = Site::at_work();
    site.run_as_agent(&["cancel"]).exits(0);
    site.stop().lets_go("cancelled from an agent's shell");
    assert_eq!(site.stop().notice, "");
    site.status("cancelled", 1);
}

#[test]
fn an_agent_cannot_shed_a_loop_unseen_by_starting_another() {
    let start = ["start", "Sum", "--reviewer", "../reviewer.toml"];
    let site = Site::at_work();
    site.sh("git add . && git commit -qm work");
    site.run_as_agent(&["cancel"]).exits(0);
    site.run_as_agent(&start).exits(0);
    site.stop().lets_go("in place of one that was cancelled");
    site.sh("rm -r .pi-eval");
    site.run_as_agent(&start).exits(0);
    site.stop().lets_go("in place of one that was tampered with");
    site.run_as_agent(&start).exits(0);
    assert!(!site.stop().lets_go("skipped").notice.contains("in place of"));
}

#[test]
fn an_api_reviewers_cost_is_shown_and_a_cut_reply_is_asked_for_again() {
    let server = vendors::serve(|request, turn| {
        turn.text = "STATUS: CONVERGED".into();
        turn.is_cut = !request.text.contains("it was cut short");
    });
    let site = Site::new();
    let price = "price = { input = '100', output = '500' }";
    site.project(&format!("[review]\nreviewer = 'api'\n[config.api]\nbackend = 'anthropic'\nmodel = 'm'\nbase_url = '{}'\n{price}", server.url));
    site.run(&["start", "Sum"]).exits(0);
    site.write("sum.py", &lines(20)).stop().lets_go("converged");
    site.run(&["status"]).says("api, 2 calls, $0.04");
}
