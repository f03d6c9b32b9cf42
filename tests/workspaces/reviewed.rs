//! An agent with a review loop, as a config.

use serde_json::{Value, json};

use crate::support::hosts::{CLAUDE, KEY};
use crate::support::vendors::{self, Heard};
use crate::support::{Scratch, chat};
use crate::{FIX, project, unsandboxed};

const FINDING: &str = "STATUS: FINDINGS\n### F1-1 [MECHANICAL] add subtracts\n- file: lib.sh\n\
    - problem: it still subtracts\n- suggestion: use a plus";
const CARELESS: &str = "echo '# looked fine' >> lib.sh";
const LOOP: &str = "reviewer = 'critic'\nreview = { skip_lines = 0 }\n";

/// An agent that fixes the bug only when a finding names it.
fn heeding() -> String {
    format!(
        "if grep -q 'add subtracts'; then {FIX}; echo '- **F1-1 FIXED**: MY-DEFENCE'; else {CARELESS}; fi"
    )
}

fn with_critic(scratch: Scratch) -> Scratch {
    let critic = format!(
        "if tee -a prompts.txt | grep '^+add' > /dev/null; then echo 'STATUS: CONVERGED'; else echo '{FINDING}'; fi"
    );
    scratch.agent("critic", &critic, "inputs = []");
    scratch
}

#[test]
fn compare_tells_whether_the_loop_helped() {
    let scratch = with_critic(unsandboxed(6, ""));
    scratch.agent("plain", &heeding(), "inputs = []");
    scratch.agent("looped", &heeding(), &format!("inputs = []\n{LOOP}"));
    let report = scratch.json("compare looped plain --reps 1", 0);
    assert_eq!((&report["verdict"], &report["wins"]), (&json!("a_better"), &json!(6)));
    let prompts = scratch.read("prompts.txt");
    assert!(prompts.contains("Fix the bug.") && !prompts.contains("MY-DEFENCE"));
    let again = scratch.run("compare looped plain --reps 1").exits(0);
    assert!(!again.says("reviews 6 converged").stdout.contains("This command made"));
    scratch.run("show looped t0").says("review:\n  | converged");
}

#[test]
fn the_projects_rules_apply_and_a_skip_is_reported() {
    let scratch = with_critic(unsandboxed(2, ""));
    scratch.agent("looped", &heeding(), "inputs = []\nreviewer = 'critic'");
    scratch.run("run looped --reps 1").exits(0).says("reviews 2 skipped");
    let project = scratch.read("pi-eval.toml") + "[review]\nskip_lines = 0\n";
    scratch.write("pi-eval.toml", &project);
    assert_eq!(scratch.json("run looped --reps 1", 0)["passed"], 2);
}

#[test]
fn work_that_got_no_review_is_missing_and_work_that_never_converged_is_graded() {
    let scratch = unsandboxed(1, "");
    scratch.agent("critic", "echo Looks good to me", "").agent("looped", FIX, LOOP);
    scratch.run("run looped --reps 1").exits(4).says("not reviewed");
    scratch.write("critic.sh", &format!("echo '{FINDING}'"));
    scratch.run("run looped --reps 1").exits(0).says("reviews 1 not converged");
}

#[test]
fn the_cost_is_that_of_every_turn_and_review_each_at_its_own_price() {
    let server = chat::serve(|request| {
        let is_fixed = request.text.contains("\\n+add");
        let text = if is_fixed { "STATUS: CONVERGED" } else { FINDING }.to_owned();
        chat::Chat { text, ..chat::Chat::right(request) }.stream()
    });
    let project = |critics_price: &str| {
        let scratch = unsandboxed(6, "");
        scratch.chat_config("critic", &server.url, "m", critics_price);
        let reply = r#"{"text": "F1-1 FIXED", "usage": {"input": 1000, "output": 0}}"#;
        let script = format!("({}) > /dev/null; echo '{reply}'", heeding());
        let priced = "protocol = 'json'\nprice = { input = 1, output = 1 }\n";
        scratch.agent("plain", &script, priced).agent(
            "looped",
            &script,
            &format!("{priced}{LOOP}"),
        );
        scratch
    };
    let compare = "compare looped plain --reps 1";
    // For each task, two turns of 1,000 tokens at $1, and two reviews of 120 at $10.
    let priced = project("price = { input = 10, output = 10 }").run(compare).exits(0);
    priced.says("looped is better than plain: won 6, lost 0").says("4.40x the cost");
    assert_eq!(project("").json(compare, 0)["a"]["cost_usd"], Value::Null);
}

#[test]
fn the_reviewer_reads_the_authors_copy_and_never_the_oracle() {
    let server = vendors::serve(|request, turn| match request.heard() {
        Heard::Prompt(it) if it.contains("ROLE: ") => {
            turn.call = Some(("search", json!({"pattern": "."})));
        }
        _ => turn.text = "STATUS: CONVERGED".to_owned(),
    });
    let scratch = unsandboxed(1, "");
    let peek = format!("{FIX}; ln -s {} peek", scratch.path("suite/t0/oracle/check.sh").display());
    scratch.chat_config("critic", &server.url, "m", "").agent("looped", &peek, LOOP);
    scratch.run("run looped --reps 1").exits(0).says("reviews 1 converged");
    let heard = server.requests().pop().unwrap().text;
    assert!(heard.contains("$2)); }\\nname.json:1:") && !heard.contains("HIDDEN"), "{heard}");
}

#[test]
fn a_review_with_no_reading_is_reported() {
    let server = chat::serve(|request| match request.body["tools"].is_array() {
        true => chat::error(400, "invalid_request_error", "no tools here"),
        false => {
            chat::Chat { text: "STATUS: CONVERGED".into(), ..chat::Chat::right(request) }.stream()
        }
    });
    let scratch = unsandboxed(1, "");
    scratch.chat_config("critic", &server.url, "m", "").agent("looped", FIX, LOOP);
    scratch.run("run looped --reps 1").exits(0).says("1 converged on the diff alone");
}

#[test]
fn a_loop_that_cannot_run_as_written_is_refused() {
    let scratch = with_critic(Scratch::with_sums(1));
    scratch.agent("sums", "echo 1", LOOP).run("run sums").exits(3).says("workspace tasks");
    let scratch = with_critic(unsandboxed(1, ""));
    for (name, more, said) in [
        ("a", "reviewer = 'nobody'", "`nobody` names no config"),
        ("b", "reviewer = 'b'", "names itself"),
        ("c", "review = { rounds = 2 }", "needs `reviewer`"),
        ("d", "review = { reviewer = 'critic', rounds = 0 }", "from 1 to 100"),
        ("e", "review = { reviewer = 'critic', checks = ['make'] }", "`checks` cannot be used"),
    ] {
        scratch.agent(name, FIX, more).run(&format!("run {name}")).exits(2).says(said);
    }
}

#[test]
#[ignore = "needs bubblewrap and the agent CLIs"]
fn a_real_cli_is_sent_back_to_its_folder() {
    let server = vendors::serve(|request, turn| match request.heard() {
        Heard::Prompt(it) if it.contains("add subtracts") => turn.shell(request, FIX),
        Heard::Prompt(it) if it.contains("Fix the bug.") => turn.shell(request, CARELESS),
        _ => turn.text = "F1-1 FIXED: it adds".to_owned(),
    });
    let scratch = with_critic(project(1, "")).env("DUMMY", KEY);
    scratch.config("plain", &CLAUDE.at(&server, CLAUDE.model, ""));
    scratch.config("looped", &CLAUDE.at(&server, CLAUDE.model, LOOP));
    assert_eq!(scratch.json("compare looped plain --reps 1", 0)["wins"], 1);
}

#[test]
#[ignore = "needs the agent CLIs"]
fn a_real_cli_reviews_with_the_authors_files() {
    let server = vendors::serve(|request, turn| match request.heard() {
        Heard::Prompt(it) if it.contains("ROLE: ") => {
            turn.call = Some(("mcp__project__search", json!({"pattern": "."})));
        }
        _ => turn.text = "STATUS: CONVERGED".to_owned(),
    });
    let scratch = unsandboxed(2, "").env("DUMMY", KEY);
    scratch.config("critic", &CLAUDE.at(&server, CLAUDE.model, "")).agent("looped", FIX, LOOP);
    scratch.run("run looped --reps 1").exits(0).says("reviews 2 converged");
    let heard = String::from_iter(server.requests().into_iter().map(|it| it.text));
    assert!(heard.matches("name.json:1:").count() == 2 && !heard.contains("HIDDEN"));
}
