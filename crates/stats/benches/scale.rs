//! Times a comparison of 100,000 tasks with 5 repetitions, and its ratio to ten times as many.
//!
//! `cargo bench -p pi-eval-stats`

use std::hint::black_box;
use std::time::Instant;

use fastrand::Rng;
use pi_eval_stats::{Error, Options, Planner, Rule, Scores, compare};

const TASKS: usize = 100_000;
const REPS: usize = 5;

type Reply = fn(&mut Rng) -> Option<f64>;

/// Equal sides are the slow case: nothing stops early, and the sign-flip distribution is needed to its middle.
const SUITES: [(&str, Reply); 3] = [
    ("pass/fail", |rng| Some(f64::from(rng.f64() < 0.8))),
    ("partial credit", |rng| Some(rng.f64())),
    ("partial credit, replies missing", |rng| (rng.u32(..10_000) > 0).then(|| rng.f64())),
];

fn main() -> Result<(), Error> {
    println!(
        "| Milliseconds (times as long for 10x the tasks) | combined | strict | rate | permutation | stop, frugal | plan |"
    );
    println!("| --- | --: | --: | --: | --: | --: | --: |");
    for (name, reply) in SUITES {
        let (usual, large) = (times(TASKS, reply)?, times(10 * TASKS, reply)?);
        let cells = usual
            .iter()
            .zip(large)
            .map(|(usual, large)| format!("{usual:.0} ({:.0})", large / usual));
        println!("| {name} | {} |", cells.collect::<Vec<_>>().join(" | "));
    }
    Ok(())
}

fn times(tasks: usize, reply: Reply) -> Result<Vec<f64>, Error> {
    let mut rng = Rng::with_seed(1);
    let mut side = || Scores::new(REPS, (0..tasks * REPS).map(|_| reply(&mut rng)).collect());
    let (a, b) = (side()?, side()?);
    let base = Options { margin: Some(0.001), ..Options::default() };
    let sparing = Options { frugal: true, stop_early: Some((0..tasks).collect()), ..base.clone() };
    let modes = Rule::ALL.map(|rule| Options { rule, ..base.clone() }).into_iter().chain([sparing]);
    let plan = || Planner::from_pilot(&a, &b, &base)?.plan(Rule::default(), REPS, None);
    let mut times: Vec<_> =
        modes.map(|options| milliseconds(|| compare(&a, &b, &options))).collect();
    times.push(milliseconds(plan));
    times.into_iter().collect()
}

/// The best of three runs.
fn milliseconds<T>(work: impl Fn() -> Result<T, Error>) -> Result<f64, Error> {
    (0..3).try_fold(f64::INFINITY, |best, _| {
        let start = Instant::now();
        black_box(work()?);
        Ok(best.min(start.elapsed().as_secs_f64() * 1e3))
    })
}
