//! `history` as a page.

use pi_eval_stats::{Reason, Verdict};
use rust_decimal::Decimal;

use super::answer::{Answer, Question, lead, lead_and_range};
use super::changes;
use super::words::{clip, count, dollars, moment, or_unknown, percent, points};
use crate::{Content, HistoryReport, NewFailure, Page, PastRun, Report, Step, Tone};

impl Report for HistoryReport {
    fn page(&self) -> Page {
        let (mut page, answer) = (Page::default(), self.answer());
        answer.add_headline(&mut page);
        answer.add_points(&mut page);
        self.add_runs(&mut page);
        page.section(STARTED_TO_FAIL, &FAILURE_HEADING, &self.started_to_fail, failure_row);
        self.runs.last().into_iter().for_each(|run| self.add_changes(&mut page, run));
        page.gap();
        page.lines(&self.damage);
        page.lines(self.notes());
        page.line(self.extent());
        page
    }

    fn content(&self) -> Content<'_> {
        Content::History(self)
    }
}

pub(crate) const STARTED_TO_FAIL: &str = "Tasks that have started to fail";
pub(crate) const FAILURE_HEADING: [&str; 6] =
    ["task", "config", "since", "passed before", "now", "why"];

pub(crate) fn failure_row(it: &NewFailure) -> Vec<String> {
    let [before, now] = [it.before, it.now].map(|[passed, graded]| format!("{passed} of {graded}"));
    vec![clip(&it.id, 64), it.name.clone(), moment(it.date), before, now, clip(&it.detail, 100)]
}

pub(crate) const RUN_HEADING: [&str; 8] = [
    "date",
    "run",
    "config",
    "passed",
    "true rate, 95% sure",
    "cost",
    "against the run before",
    "what changed",
];

pub(crate) fn run_row(run: &PastRun) -> Vec<String> {
    let mark = if run.suite_changed {
        format!(" (on {}*)", count(run.tasks, "task"))
    } else {
        String::new()
    };
    let missing =
        if run.missing > 0 { format!(", {} missing", run.missing) } else { String::new() };
    vec![
        moment(run.date),
        run.id.clone(),
        run.name.clone(),
        or_unknown(run.pass_rate, percent) + &mark + &missing,
        or_unknown(run.interval, |[low, high]| format!("{:.1} to {}", 100.0 * low, percent(high))),
        or_unknown(run.cost_usd, dollars),
        run.since_previous.as_ref().map_or("-".to_owned(), Step::briefly),
        clip(&what_changed(run).unwrap_or("-".to_owned()), 160),
    ]
}

impl PastRun {
    pub(crate) fn for_a_thousand(&self) -> Option<Decimal> {
        self.cost_per_reply_usd?.checked_mul(Decimal::ONE_THOUSAND)
    }
}

impl HistoryReport {
    pub(crate) fn answer(&self) -> Answer {
        let Some(latest) = self.runs.last() else {
            let next = "collect one with `pi-eval run CONFIG`; recordings and logs are not stored";
            return Answer::new(
                Tone::Open,
                "No stored run has replies to this suite".to_owned(),
                None,
            )
            .with(Question::Next, next.to_owned());
        };
        let name = &latest.name;
        let Some(rate) = latest.pass_rate.map(percent) else {
            let claim = format!("The latest run of {name} has no reply that can be graded");
            return Answer::new(Tone::Open, claim, Some(format!("{} missing", latest.missing)))
                .with(Question::Cost, self.cost(latest))
                .with(Question::Next, format!("see why with `pi-eval run {}`", latest.id));
        };
        let Some((step, [now, then])) =
            latest.since_previous.as_ref().and_then(|step| Some((step, step.means?)))
        else {
            let figures = format!("it passed {rate} on {}", count(latest.tasks, "task"));
            return Answer::new(
                Tone::Plain,
                format!("The latest run of {name} has no earlier one to compare with"),
                Some(figures),
            )
            .with(Question::Cost, self.cost(latest))
            .with(Question::Next, "run it again after a change, or with --fresh".to_owned());
        };
        let earlier = &self.runs[step.from];
        let other = if earlier.name == *name {
            "the one before".to_owned()
        } else {
            format!("that of {}", earlier.name)
        };
        let (tone, claim) = match step.verdict {
            Some(Verdict::ABetter) => {
                (Tone::Good, format!("The latest run of {name} is better than {other}"))
            }
            Some(Verdict::BBetter) => {
                (Tone::Bad, format!("The latest run of {name} is worse than {other}"))
            }
            _ => (Tone::Open, format!("Cannot tell the latest run of {name} from {other}")),
        };
        let shared =
            if latest.suite_changed || earlier.suite_changed { " that they share" } else { "" };
        let figures = format!(
            "it scored {} against {} on {}{shared}",
            percent(now),
            percent(then),
            count(step.tasks, "task")
        );
        let drift = self
            .since_first
            .as_ref()
            .filter(|first| first.verdict.is_some_and(|it| it.winner().is_some()));
        let drift = drift.and_then(|first| {
            Some(format!(
                ". Against the first run, of {}, it is {}",
                moment(self.runs[first.from].date),
                lead(first.difference?)
            ))
        });
        let besides =
            if latest.missing + earlier.missing > 0 { " and the missing replies" } else { "" };
        let how_much = step.lead().map(|it| {
            format!("it is {}{}", lead_and_range(it, besides), drift.unwrap_or_default())
        });
        Answer::new(tone, claim, Some(figures))
            .with(Question::HowMuch, how_much)
            .with(Question::Changed, what_changed(latest))
            .with(Question::Cost, self.cost(latest))
            .with(Question::Next, self.next(latest, step))
    }

    fn cost(&self, run: &PastRun) -> String {
        let thousand = |run: &PastRun| run.for_a_thousand().map(dollars);
        let before = run.since_previous.as_ref().and_then(|step| thousand(&self.runs[step.from]));
        let before = before.map(|cost| format!(", against {cost} before")).unwrap_or_default();
        thousand(run).map_or("unknown, since its replies have no price".to_owned(), |cost| {
            format!("{cost} for 1,000 replies{before}")
        })
    }

    fn next(&self, latest: &PastRun, step: &Step) -> String {
        let failing = self.started_to_fail.iter().filter(|it| it.name == latest.name).count();
        let failing = count(failing, "task");
        let has_sunk =
            self.since_first.as_ref().is_some_and(|first| first.verdict == Some(Verdict::BBetter));
        match (step.verdict, step.reason) {
            (_, Some(Reason::MissingReplies)) => {
                "get the missing replies, since they could change this".to_owned()
            }
            (Some(Verdict::BBetter), _) => {
                format!(
                    "undo the change, which takes up the earlier run again and adds none here; or look at {failing} that it once passed and now fails"
                )
            }
            _ if has_sunk => format!(
                "find where it fell below the first run. It now fails {failing} that it once passed"
            ),
            (Some(Verdict::ABetter), _) => "keep the change".to_owned(),
            _ => "nothing, though a change within that range could have been missed".to_owned(),
        }
    }
    fn add_runs(&self, page: &mut Page) {
        let newest_first = Vec::from_iter(self.runs.iter().rev());
        page.whole_section("Runs, newest first", &RUN_HEADING, &newest_first, |run| run_row(run));
    }

    /// The settings that a run changed.
    pub(crate) fn add_changes(&self, page: &mut Page, run: &PastRun) {
        let (title, own) =
            (format!("Settings of {}", run.name), format!("that of {}", moment(run.date)));
        changes::add(page, &title, &Vec::from_iter(&run.differences), &["the run before", &own], 0);
    }

    pub(crate) fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        if self.runs.iter().any(|run| run.suite_changed) {
            notes.push("* This run answered other tasks than exactly today's. Two runs are compared on the tasks that they share".to_owned());
        }
        if self.left_out > 0 {
            notes.push(format!(
                "Left out, with no reply to this suite: {}",
                count(self.left_out, "run")
            ));
        }
        if self.runs.len() > 1 {
            notes.push("Chance alone makes up to 1 step in 20 look better or worse".to_owned());
        }
        notes
    }

    pub(crate) fn extent(&self) -> String {
        format!("{}, {}", self.suite.described(), count(self.runs.len(), "run"))
    }
}

impl Step {
    fn lead(&self) -> Option<[f64; 3]> {
        let [low, high] = self.interval?;
        Some([self.difference?, low, high])
    }

    pub(crate) fn briefly(&self) -> String {
        let word = match self.verdict {
            None => return "no task in common".to_owned(),
            Some(Verdict::ABetter) => "better",
            Some(Verdict::BBetter) => "worse",
            Some(_) => "cannot tell",
        };
        self.difference
            .map_or(word.to_owned(), |difference| format!("{word} ({} points)", points(difference)))
    }
}

fn what_changed(run: &PastRun) -> Option<String> {
    run.since_previous.as_ref()?;
    let settings = run.differences.iter().map(|difference| changes::briefly(difference, 0));
    let all =
        Vec::from_iter(settings.chain(run.changed.iter().skip(run.differences.len()).cloned()));
    Some(if all.is_empty() { "nothing that pi-eval can see".to_owned() } else { all.join("; ") })
}
