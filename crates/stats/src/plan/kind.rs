//! Kinds of task, and how each would come out at any number of repetitions.

use crate::replies::Replies;
use crate::rule::Rule;
use crate::task::Standing;

/// One way in which a task can come out.
#[derive(Debug, Clone, Copy)]
pub(super) struct Outcome {
    pub chance: f64,
    /// 1 for a win, -1 for a loss, otherwise 0.
    pub vote: f64,
    /// The difference in mean score.
    pub gap: f64,
}

/// How one side passes a task: it passed `passes` of a pilot's `tries`, and passes any further try with `chance`.
#[derive(Debug, Clone, Copy)]
pub(super) struct Passing {
    pub passes: usize,
    pub tries: usize,
    pub chance: f64,
}

impl Passing {
    /// The chances of 0 to `reps` passes. The pilot's own tries come first, drawn without replacement.
    fn counts(self, reps: usize) -> Vec<f64> {
        let mut counts = vec![0.0; reps + 1];
        let (start, passed) = if reps >= self.tries { (self.tries, self.passes) } else { (0, 0) };
        counts[passed] = 1.0;
        for drawn in start..reps {
            for passed in (0..=drawn).rev() {
                let moved = counts[passed]
                    * match self.tries.saturating_sub(drawn) {
                        0 => self.chance,
                        left => self.passes.saturating_sub(passed) as f64 / left as f64,
                    };
                counts[passed + 1] += moved;
                counts[passed] -= moved;
            }
        }
        counts
    }
}

/// Both sides' behaviour on a task.
#[derive(Debug, Clone)]
pub(super) enum Behaviour {
    PassFail([Passing; 2]),
    /// A pilot's scores, by side.
    PartialCredit([Vec<f64>; 2]),
}

/// Tasks that behave alike.
#[derive(Debug, Clone)]
pub(super) struct Kind {
    pub share: f64,
    pub behaviour: Behaviour,
    /// The expected difference in score.
    pub gap: f64,
    /// Whether each side has a usual result, so that the gap is no fluke.
    pub settled: bool,
}

impl Kind {
    /// Visits every outcome. Their chances sum to 1.
    pub fn outcomes(&self, rule: Rule, reps: usize, mut visit: impl FnMut(Outcome)) {
        let mut visit = |chance: f64, gap: f64, steady: bool| {
            visit(Outcome { chance, gap, vote: Standing::under(rule, gap, steady).vote() });
        };
        match &self.behaviour {
            Behaviour::PassFail(sides) => {
                let [a, b] = sides.map(|side| side.counts(reps));
                for (passes_a, chance_a) in a.iter().enumerate().filter(|count| *count.1 > 0.0) {
                    for (passes_b, chance_b) in b.iter().enumerate().filter(|count| *count.1 > 0.0)
                    {
                        let gap = (passes_a as f64 - passes_b as f64) / reps as f64;
                        visit(
                            chance_a * chance_b,
                            gap,
                            passes_a % reps == 0 && passes_b % reps == 0,
                        );
                    }
                }
            }
            Behaviour::PartialCredit(rows) => {
                let tries = rows[0].len();
                for start in 0..tries {
                    let window = |row: &Vec<f64>| {
                        row.iter().cycle().skip(start).take(reps).copied().map(Some).collect()
                    };
                    let [a, b]: [Replies; 2] = rows.each_ref().map(window);
                    visit(
                        1.0 / tries as f64,
                        (a.sum - b.sum) / reps as f64,
                        !a.varies && !b.varies,
                    );
                }
            }
        }
    }
}
