//! Advice on the size of a run.

use pi_eval_stats::{MAX_PLANNED_TASKS, MoreReps};

use super::words::{count, dollars, or_unknown, size};
use crate::{Advice, Page, PlanReport, Report, Size, Tone};

impl Report for PlanReport {
    fn page(&self) -> Page {
        let mut page = Page::default();
        page.headline(Tone::Plain, format!("You need {}", need(&self.advice)));
        page.lines(on_repetitions(&self.advice));
        page.lines(on_margin(&self.advice));
        page.gap();
        let row = |size: &Size| {
            let counts = [size.design.tasks, size.design.replies];
            let [tasks, replies] =
                counts.map(|n| n.map_or_else(|| "too many".to_owned(), |n| n.to_string()));
            vec![size.design.reps.to_string(), tasks, replies, or_unknown(size.cost_usd, dollars)]
        };
        page.headed_table(
            &["repetitions", "tasks", "replies", "cost"],
            self.designs.iter().map(row),
        );
        page.gap();
        page.line(format!("For the {} rule, from {}.", self.advice.rule, self.basis));
        page
    }
}

pub(super) fn need(advice: &Advice) -> String {
    let (chance, difference) = (100.0 * advice.power, size(advice.difference));
    format!(
        "{}, to detect a difference of {difference} {chance:.0}% of the time.",
        run(&advice.needed)
    )
}

pub(super) fn on_repetitions(advice: &Advice) -> Vec<String> {
    let more = match advice.more_reps {
        Some(MoreReps::Hurt) => {
            Some("would make things worse: the rule would discard more tasks as unstable")
        }
        Some(MoreReps::ChangeLittle) => Some("would not help"),
        Some(MoreReps::Help) => Some("would help: fewer tasks would then do"),
        None => None,
    };
    let mut remarks = Vec::from_iter(more.map(|effect| format!("More repetitions {effect}.")));
    if advice.cheapest.design.reps != advice.needed.design.reps {
        remarks.push(format!("Cheapest: {}.", run(&advice.cheapest)));
    }
    remarks
}

pub(super) fn on_margin(advice: &Advice) -> Vec<String> {
    let mut remarks = Vec::new();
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
