//! Times grading: ordinary replies, and the slowest hostile reply of 10 MB for each grader.
//!
//!     cargo run --release -p pi-eval-grader --example speed

use std::error::Error;
use std::hint::black_box;
use std::time::{Duration, Instant};

use pi_eval_grader::{Grader, Response, Spec};

include!("../tests/grader/hostile.rs");

const WORKING: &str = "The shop sells 12 boxes a day, so in a week it sells 12 * 7 = 84 boxes. Each box holds 6 pens. ";
const ENDINGS: &[&str] = &[
    "The answer is 42.",
    "\n\nANSWER: 42",
    "\n#### 42",
    "So the total is $\\boxed{42}$.",
    "\nSo she has 84 / 2 = 42 boxes left.",
    "\n\nTherefore, she sells **42 boxes** over the 7 days.",
    "She has 42 boxes.",
];

fn grader(task: &str) -> Result<Grader, Box<dyn Error>> {
    let mut spec = Spec::default();
    for (field, value) in serde_json::from_str::<serde_json::Map<_, _>>(task)? {
        spec.set(&field, value)?;
    }
    Ok(Grader::new(spec)?)
}

/// The best of `rounds` timings, per grade.
fn time(grader: &Grader, reply: &str, rounds: u32, grades: u32) -> Duration {
    let round = |_| {
        let start = Instant::now();
        (0..grades).for_each(|_| drop(black_box(grader.grade(&Response::text(black_box(reply))))));
        start.elapsed() / grades
    };
    (0..rounds).map(round).min().unwrap_or_default()
}

fn main() -> Result<(), Box<dyn Error>> {
    let number = grader(r#"{"grader": "number", "expected": "42"}"#)?;
    for ending in ENDINGS {
        let reply = WORKING.repeat(6) + ending;
        println!(
            "{:>10.2?}  {} bytes ending in {ending:?}",
            time(&number, &reply, 200, 500),
            reply.len()
        );
    }
    let graders = TASKS.iter().map(|task| grader(task)).collect::<Result<Vec<_>, _>>()?;
    let replies = hostile_replies(10_000_000);
    for (task, grader) in TASKS.iter().zip(&graders) {
        let timings = replies.iter().map(|(name, reply)| (time(grader, reply, 1, 1), name));
        if let Some((slowest, name)) = timings.max() {
            println!("{slowest:>10.2?}  {task} on {name}");
        }
    }
    Ok(())
}
