//! The first lines of a report, and what a reply takes on each side.

use crate::formats;
use crate::support::{Scratch, chat};

/// Words that mean nothing to a reader who knows no statistics.
pub const JARGON: [&str; 10] = [
    "p =",
    "p <",
    "unstable",
    "noise floor",
    "informative",
    "interval",
    "sign test",
    "significan",
    "pass@",
    "Holm",
];

#[test]
fn the_first_five_lines_need_no_statistics() {
    let scratch = formats::project();
    scratch
        .recorded("twin", &["1111111111", "1111111111"])
        .recorded("near", &["1111111100", "1111111101"]);
    let mut openings = String::new();
    for line in [
        "compare old new",
        "compare new twin",
        "compare new twin --margin 0.5",
        "compare new near",
        "compare new near --rule rate",
        "compare old new --frugal",
        "compare old new --fail-if-worse old",
        "compare",
        "compare new twin near",
        "run new",
        "noise new",
        "run old --min-pass-rate 0.9",
    ] {
        let opening = String::from_iter(scratch.run(line).stdout.split_inclusive('\n').take(5));
        assert!(JARGON.iter().all(|term| !opening.contains(term)), "{opening}");
        openings += &format!("$ {line}\n{opening}");
    }
    crate::support::Ran { code: 0, stdout: openings, stderr: String::new() }.matches("openings");
}

#[test]
fn a_run_that_stopped_early_says_so_in_its_first_line() {
    let scratch = Scratch::with_sums(200);
    scratch.recorded("a", &[&"1".repeat(200)]).recorded("b", &[&"0".repeat(200)]);
    let said = scratch.run("compare --stop-early").exits(0).stdout;
    assert!(
        said.lines().next().unwrap().ends_with("of 200 tasks (the rest were not run)"),
        "{said}"
    );
}

#[test]
fn as_accurate_and_cheaper_is_a_finding() {
    let (server, scratch) = (chat::models(), Scratch::with_sums(40));
    for (name, price) in [("dear", 10), ("cheap", 7)] {
        let settings =
            format!("system = 'Be {name}.'\nprice = {{ input = {price}, output = {price} }}");
        scratch.chat_config(name, &server.url, "good", &settings);
    }
    scratch.run("compare --reps 1").exits(0).says("Next: cheap is 30% cheaper, so use it if");
    scratch
        .run("compare --reps 1 --margin 0.15")
        .says("use cheap: it is as good, and is 30% cheaper");
    let usage = &scratch.json("compare cheap dear --reps 1", 0)["usage"];
    let [low, high] = [0, 1].map(|end| usage["cost_usd"]["ratio_interval"][end].as_f64().unwrap());
    assert!((low - 0.7).abs() < 1e-6 && (high - 0.7).abs() < 1e-6);
    assert_eq!(usage["output_tokens"]["interval"], serde_json::json!([0.0, 0.0]));
}

#[test]
fn every_category_is_listed() {
    let scratch = formats::categories(57);
    for line in ["compare a b", "compare", "compare a b --format markdown"] {
        assert_eq!(scratch.run(line).exits(0).stdout.matches(" subject-").count(), 57, "{line}");
    }
}
