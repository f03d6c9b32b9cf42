//! Prints the simulation tables of `docs/statistics.md`. Its tests are a quick version.
//!
//! `cargo run --release -p pi-eval-stats --example simulation [TRIALS]`

mod errors;
mod plans;
#[cfg(test)]
mod quick;
mod scenarios;
mod world;

use errors::{MODES, Study, Verdicts};
use pi_eval_stats::Rule;
use scenarios::{EQUAL, RANKED, SEVERAL, SEVERAL_UNEQUAL, Scenario, UNEQUAL};

const DEFAULT_TRIALS: usize = 10_000;

/// A label, and one value per mode.
type Row<T> = (&'static str, [T; MODES.len()]);

fn main() -> Result<(), std::num::ParseIntError> {
    let trials = std::env::args().nth(1).map_or(Ok(DEFAULT_TRIALS), |trials| trials.parse())?;
    let verdicts = |scenarios, rivals| measure(scenarios, rivals, trials, Study::verdicts);
    let equal = [verdicts(EQUAL, 1), verdicts(SEVERAL, 3)].concat();
    let unequal = verdicts(UNEQUAL, 1);
    let winners = |found: &Verdicts| percent(found.any_winner);
    by_mode("False winners", &equal, winners);
    let decisions =
        |scenarios, rivals| measure(scenarios, rivals, trials, Study::decisions_at_the_margin);
    let at_margin = [decisions(UNEQUAL, 1), decisions(SEVERAL_UNEQUAL, 3)].concat();
    by_mode("False decisions at the margin", &at_margin, |&share| percent(share));
    by_mode("Coverage", &[equal, unequal.clone()].concat(), |found| percent(found.covered));
    by_mode("Power (replies used)", &unequal, |found| {
        format!("{:.0} ({:.0})", 100.0 * found.a_better, 100.0 * found.replies)
    });
    let ranked = measure(RANKED, 3, trials, Study::rankings);
    by_mode("The best could be best (later configs ruled out)", &ranked, |[held, ruled_out]| {
        format!("{} ({:.0})", percent(*held), 100.0 * ruled_out)
    });
    print_plans(trials);
    Ok(())
}

fn measure<T>(
    scenarios: &[Scenario],
    rivals: usize,
    trials: usize,
    measure: impl Fn(&Study) -> T,
) -> Vec<Row<T>> {
    let row = |&(name, world): &Scenario| {
        (name, MODES.map(|mode| measure(&Study { world, mode, rivals, trials })))
    };
    scenarios.iter().map(row).collect()
}

fn print_plans(trials: usize) {
    let cell = |(tasks, power): (usize, f64)| format!("{} ({tasks})", percent(power));
    let modes = &MODES[..Rule::ALL.len()];
    header("Power of a planned run (tasks)", modes.iter().map(|mode| mode.name));
    for case in plans::CASES {
        line(
            case.0,
            modes
                .iter()
                .map(|&mode| plans::achieved(case, mode, trials).map_or("-".to_owned(), cell)),
        );
    }
    header("Power at a margin of 0.05 (tasks)", ["not worse", "equivalent"].into_iter());
    for case in plans::MARGIN_CASES {
        line(case.0, plans::achieved_within_margin(case, trials).into_iter().map(cell));
    }
}

fn by_mode<T>(title: &str, rows: &[Row<T>], cell: impl Fn(&T) -> String) {
    header(title, MODES.iter().map(|mode| mode.name));
    rows.iter().for_each(|(name, values)| line(name, values.iter().map(&cell)));
}

fn header(title: &str, columns: impl Iterator<Item = &'static str> + Clone) {
    println!();
    line(title, columns.clone().map(str::to_owned));
    line("---", columns.map(|_| "--:".to_owned()));
}

fn line(label: &str, cells: impl Iterator<Item = String>) {
    println!("| {label} | {} |", cells.collect::<Vec<_>>().join(" | "));
}

fn percent(share: f64) -> String {
    format!("{:.1}", 100.0 * share)
}
