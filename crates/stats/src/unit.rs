//! Independent units of evidence: a cluster of tasks, or a task that has none.

use crate::task::{Span, Task};

/// Sums over the tasks of one unit, A minus B.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Unit {
    pub size: f64,
    pub vote: Span,
    pub gap: Span,
    /// Tasks with a reply from both sides.
    pub seen_size: f64,
    pub seen_vote: f64,
    pub seen_gap: f64,
    /// Whether the sign test has anything to count here.
    pub informative: bool,
}

impl Unit {
    pub fn add(&mut self, task: &Task) {
        self.size += 1.0;
        self.vote.add(task.vote);
        self.gap.add(task.gap);
        self.seen_vote += task.standing.vote();
        self.informative |= task.standing.vote() != 0.0;
        if let Some(gap) = task.seen_gap() {
            self.seen_size += 1.0;
            self.seen_gap += gap;
        }
    }
}

/// A unit's summed difference, and the number of tasks in that sum.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Total {
    pub sum: f64,
    pub size: f64,
}
