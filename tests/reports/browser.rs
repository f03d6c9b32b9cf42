//! The HTML report in a real browser. `scripts/browser.sh` installs one.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Ran, Scratch, chat};
use crate::{formats, history, inert, ranking, replies};

/// One grey pixel.
const PICTURE: &str = "data:image/gif;base64,R0lGODlhAQABAIAAAICAgAAAACwAAAAAAQABAAACAkQBADs=";

/// Writes the report of `line`, and runs the check with this name from `browser/checks.js` on it.
fn check(scratch: &Scratch, line: &str, name: &str) {
    scratch.run(&format!("{line} --output report.html"));
    let mut node = Command::new("node");
    node.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/reports/browser/main.js"));
    Ran::from(node.arg(name).arg(scratch.path("report.html")).output().unwrap()).exits(0);
}

#[test]
#[ignore = "needs chromium"]
fn a_comparison_opens_with_its_answer_and_shows_the_changed_prompt() {
    let (server, scratch) = (chat::models(), Scratch::with_sums(40));
    for (name, model, manner, price) in
        [("new", "good", "exact, and show the sum", 3), ("old", "weak", "brief", 1)]
    {
        let settings = format!(
            "system = \"You add numbers.\\nBe {manner}.\"\nprice = {{ input = {price}, output = {} }}",
            5 * price
        );
        scratch.chat_config(name, &server.url, model, &settings);
    }
    check(&scratch, "compare --reps 2", "comparison");
}

#[test]
#[ignore = "needs chromium"]
fn three_configs_open_with_the_best_and_the_cheapest() {
    let server = chat::models();
    check(&ranking::project(&server), "compare --reps 1", "ranking");
}

#[test]
#[ignore = "needs chromium"]
fn a_debate_opens_with_its_conclusion_and_then_who_gave_way() {
    let scratch = Scratch::with_sums(1);
    let pro = r#"echo "The study found that \"traffic fell by a fifth\". Point$round$round."
        echo "CONCEDE: Night workers pay."; echo "CONFIDENCE: 0.$((10 - round))"; echo "DISAGREE: no$round""#;
    let con = r#"echo "Yet \"every shop went bust\". Reply$round$round."
        echo "**CONCEDE:** <b>Traffic</b> does fall."; echo "CONFIDENCE: 0.$((1 + round))""#;
    let chair = "echo 'A charge works where there are buses.'; echo 'OPEN: Who pays?'";
    for (name, script) in [("pro", pro), ("con", con), ("chair", chair)] {
        let round = r"round=$(sed -n '1s/.*Round \([0-9]\).*/\1/p')";
        scratch.write(&format!("{name}.sh"), &format!("{round}\n{script}"));
        scratch.config(name, &format!("backend = 'command'\ncommand = ['sh', '{name}.sh']"));
    }
    scratch.write("study.txt", "In the first year, traffic fell by a fifth.");
    let flags = "--with pro --with con --moderator chair --style pingpong --rounds 3 --source study.txt --out d";
    let words = ["debate", "Should cities price road use?"].into_iter().chain(flags.split(' '));
    scratch.run_with(&Vec::from_iter(words), "").exits(0);
    check(&scratch, "debate transcript d", "debate");
}

#[test]
#[ignore = "needs chromium"]
fn a_failed_gate_comes_first_with_its_next_step() {
    check(&formats::project(), "compare --fail-if-worse old", "gate");
}

#[test]
#[ignore = "needs chromium"]
fn what_was_not_run_is_plainly_that() {
    let scratch = Scratch::with_sums(10);
    scratch.recorded("new", &["1111111111"; 3]).recorded("old", &["0000000111"; 3]);
    check(&scratch, "compare --frugal", "frugal");
    let scratch = Scratch::with_sums(200);
    scratch.recorded("a", &[&"1".repeat(200)]).recorded("b", &[&"0".repeat(200)]);
    check(&scratch, "compare --stop-early", "stopped");
}

#[test]
#[ignore = "needs chromium"]
fn a_run_and_a_failure_open_with_their_answers() {
    check(&formats::project(), "run old", "run");
    check(&formats::project(), "compare old none", "failure");
}

#[test]
#[ignore = "needs chromium"]
fn a_task_shows_what_its_grader_wanted_what_it_read_and_its_picture() {
    let scratch = Scratch::new();
    let tasks = json!([
        {"id": "sum", "prompt": "What is 6 x 7?", "grader": "number", "expected": 42, "tol": 0.5},
        {"id": "picture", "prompt": "Where and when?", "images": [PICTURE], "grader": "fields", "expected": {"city": "Oslo", "year": 1952}},
    ]);
    let said =
        format!("🙂\u{7}\r\nThe answer is 41. To check: 41 is close.\n{}", "Yes. ".repeat(300));
    let replies = json!({"sum": said, "picture": r#"{"city": "Oslo", "year": 1994}"#});
    scratch.write("suite.json", &tasks.to_string()).write("replies.json", &replies.to_string());
    check(&scratch, "grade suite.json --answers replies.json", "task");
}

#[test]
#[ignore = "needs chromium"]
fn a_transcript_is_shown_and_searched() {
    check(
        &replies::with_transcripts(&"a line of a log\n".repeat(1000)),
        "compare --reps 1",
        "transcript",
    );
}

#[test]
#[ignore = "needs chromium"]
fn a_confusion_matrix_of_twelve_labels_fits_a_phone() {
    let scratch = Scratch::new();
    let label = |number: usize| {
        format!("{}_request", char::from(b'a' + (number % 12) as u8).to_string().repeat(7))
    };
    let task = |n| json!({"id": format!("t{n}"), "prompt": format!("Sort ticket {n}"), "grader": "exact", "expected": label(n)});
    let replies: Value =
        (0..48).map(|n| (format!("t{n}"), label(n + usize::from(n < 12)))).collect();
    scratch
        .write("suite.json", &Value::from_iter((0..48).map(task)).to_string())
        .write("replies.json", &replies.to_string());
    check(&scratch, "grade suite.json --answers replies.json", "matrix");
}

#[test]
#[ignore = "needs chromium"]
fn a_link_a_reload_and_back_give_the_same_task_and_filters() {
    check(&formats::categories(57), "compare a b", "links");
}

#[test]
#[ignore = "needs chromium"]
fn every_category_is_there_and_counts_follow_the_filters() {
    check(&formats::categories(57), "compare a b", "categories");
}

#[test]
#[ignore = "needs chromium"]
fn history_has_the_trend_and_the_tasks_that_have_started_to_fail() {
    check(&history::project(), "history", "history");
}

#[test]
#[ignore = "needs chromium"]
fn the_keyboard_reaches_both_replies_with_their_answers_marked() {
    check(&formats::project(), "compare", "keyboard");
}

#[test]
#[ignore = "needs chromium"]
fn hostile_text_stays_text() {
    check(&inert::project(inert::HOSTILE[1]), "compare", "inert");
}

#[test]
#[ignore = "needs chromium"]
fn the_policy_stops_any_other_script_or_request() {
    check(&formats::project(), "compare", "policy");
}

#[test]
#[ignore = "needs chromium"]
fn the_checks_of_every_page_can_fail() {
    check(&formats::project(), "compare", "guards");
}

#[test]
#[ignore = "needs chromium"]
fn many_tasks_are_drawn_a_few_at_a_time_and_what_is_left_out_is_told() {
    let scratch = Scratch::with_sums(12_000);
    scratch.recorded("a", &[&"1".repeat(12_000)]).recorded("b", &[&"10".repeat(6_000)]);
    check(&scratch, "compare", "large");
}
