//! Advice on the size of a run.

use pi_eval_stats::{MAX_PLANNED_TASKS, MoreReps};

use super::page::{Page, cells};
use super::words::{count, dollars, or_unknown, size};
use crate::{Advice, PlanReport, Report, Size};

impl Report for PlanReport {
    fn text(&self) -> String {
        let mut page = Page::default();
        page.line(format!("You need {}", need(&self.advice)));
        page.lines(remarks(&self.advice));
        page.gap();
        let row = |size: &Size| {
            let counts = [size.design.tasks, size.design.replies];
            let [tasks, replies] =
                counts.map(|n| n.map_or_else(|| "too many".to_owned(), |n| n.to_string()));
            vec![size.design.reps.to_string(), tasks, replies, or_unknown(size.cost_usd, dollars)]
        };
        let heading = cells(&["repetitions", "tasks", "replies", "cost"]);
        page.table(std::iter::once(heading).chain(self.designs.iter().map(row)));
        page.gap();
        page.line(format!("For the {} rule, from {}.", self.advice.rule, self.basis));
        page.finish()
    }
}

pub(super) fn need(advice: &Advice) -> String {
    let (chance, difference) = (100.0 * advice.power, size(advice.difference));
    format!(
        "{}, to detect a difference of {difference} {chance:.0}% of the time.",
        run(&advice.needed)
    )
}

pub(super) fn remarks(advice: &Advice) -> Vec<String> {
    let mut remarks = Vec::new();
    if advice.more_reps == Some(MoreReps::Hurt) {
        remarks.push("More repetitions would make things worse: the rule would discard more tasks as unstable.".to_owned());
    }
    if advice.cheapest.design.reps != advice.needed.design.reps {
        remarks.push(format!("Cheapest: {}.", run(&advice.cheapest)));
    }
    let within = size(advice.margin.unwrap_or_default());
    for (size, claim) in
        [(&advice.not_worse, "one not worse"), (&advice.equivalent, "them equivalent")]
    {
        remarks.extend(size.as_ref().map(|size| {
            format!("If the sides are equal, showing {claim} within {within} takes {}.", run(size))
        }));
    }
    remarks
}

fn run(size: &Size) -> String {
    let (Some(tasks), Some(replies)) = (size.design.tasks, size.design.replies) else {
        return format!("over {MAX_PLANNED_TASKS} tasks");
    };
    let cost = size.cost_usd.map(|cost| format!(", {}", dollars(cost))).unwrap_or_default();
    let reps = count(size.design.reps, "repetition");
    format!("about {} in all with {reps} ({replies} replies{cost})", count(tasks, "task"))
}
