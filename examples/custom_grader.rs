//! Grades with a function of your own, then compares the scores. It needs no network stack:
//!
//!     cargo run --no-default-features --example custom_grader

use std::error::Error;

use pi_eval::grader::{Grade, Grader, Response};
use pi_eval::stats::{Options, Scores, Verdict, compare};

fn main() -> Result<(), Box<dyn Error>> {
    // The name goes into a suite's fingerprint, so change it when the function changes.
    let subject_line = Grader::custom("subject-line-v1", |reply| {
        Ok(match reply.text.trim() {
            line if line.chars().count() > 50 => Grade::fail("over 50 characters"),
            line if line.ends_with('.') => Grade::fail("ends with a full stop"),
            _ => Grade::pass("short, with no full stop"),
        })
    });
    let scores = |write: fn(&str) -> String| -> Result<Scores, Box<dyn Error>> {
        let mut cells = Vec::new();
        for part in ["parser", "cache", "index", "logger", "router", "timer", "queue"] {
            cells.push(Some(subject_line.grade(&Response::text(&write(part)))?.score));
        }
        Ok(Scores::new(1, cells)?)
    };
    let terse = scores(|part| format!("Fix the {part}"))?;
    let wordy = scores(|part| format!("This commit fixes the {part}."))?;

    let comparison = compare(&terse, &wordy, &Options::default())?;
    println!("won {}, lost {}, p = {:.3}", comparison.wins, comparison.losses, comparison.p);
    assert_eq!(comparison.verdict, Verdict::ABetter);
    Ok(())
}
