//! The HTML report in a real browser. `scripts/browser.sh` installs one.

use std::process::Command;

use crate::support::{Ran, Scratch};
use crate::{formats, inert};

/// Writes the report of `line`, and runs the check with this name from `browser.js` on it.
fn check(scratch: &Scratch, line: &str, name: &str) {
    scratch.run(&format!("{line} --output report.html"));
    let mut node = Command::new("node");
    node.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/reports/browser.js"));
    Ran::from(node.arg(name).arg(scratch.path("report.html")).output().unwrap()).exits(0);
}

#[test]
#[ignore = "needs chromium"]
fn filters_and_search_narrow_the_grid() {
    check(&formats::project(), "compare", "filters");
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
fn every_kind_of_page_fits_a_phone_in_light_and_dark() {
    let scratch = formats::project();
    scratch.recorded(&"long".repeat(20), &["1010101010", "1111100000"]);
    for line in ["compare", "run old", "compare old none"] {
        check(&scratch, line, "phone");
    }
}

#[test]
#[ignore = "needs chromium"]
fn ten_thousand_tasks_are_drawn_a_few_at_a_time() {
    let scratch = Scratch::with_sums(10_000);
    scratch.recorded("a", &[&"1".repeat(10_000)]).recorded("b", &[&"10".repeat(5_000)]);
    check(&scratch, "compare", "large");
}
