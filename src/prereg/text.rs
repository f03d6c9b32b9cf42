//! Pre-registration for a terminal.

use pi_eval_report::words::{count, moment, some_of};
use pi_eval_report::{Page, Report, Status, Tone};
use serde_json::Value;

use super::digest::short;
use super::{Analysis, AttemptSummary, Drift, Judged, Lock, LockReport, StudyReport};

impl Report for LockReport {
    fn page(&self) -> Page {
        let (mut page, lock) = (Page::default(), &self.lock);
        let state = if self.is_new { "Locked" } else { "Already locked, and nothing has changed" };
        page.headline(Tone::Plain, format!("{state}: {}", lock.question));
        page.line(format!(
            "{} is lock {}: {}, {}, and up to {}",
            self.file,
            short(&lock.id),
            count(lock.predictions.len(), "prediction"),
            count(self.covered_files, "file"),
            count(self.calls, "call"),
        ));
        page.lines(self.unpriced.iter().map(|name| {
            format!(
                "Warning: {name} has no price. Unless its replies state their cost, a prediction \
                 that reads it fails: add `price`, and lock again."
            )
        }));
        amendments(&mut page, lock);
        if self.commit.is_none() {
            page.gap();
            page.line("Commit the lock with the files that it covers, and push it to where others can see it.");
            page.line("Then collect its replies with `pi-eval prereg run`.");
        }
        page
    }
}

impl Report for StudyReport {
    fn page(&self) -> Page {
        let mut page = Page::default();
        page.line(&self.question);
        page.gap();
        if self.is_judged() {
            self.predictions.iter().for_each(|judged| prediction(&mut page, judged));
        } else {
            self.why_unjudged(&mut page);
        }
        page.gap();
        if let Some(drift) = &self.drift {
            differences(&mut page, drift);
        }
        page.gap();
        page.append(self.comparison.as_ref().map(Report::page).unwrap_or_default());
        page.gap();
        if let Some(analysis) = &self.analysis {
            script(&mut page, analysis);
        }
        page.gap();
        page.line(self.provenance());
        amendments(&mut page, &self.lock);
        self.list_attempts(&mut page);
        page.gap();
        page.lines(self.verified.then(|| self.conclusion()));
        page
    }

    fn status(&self) -> Status {
        self.status
    }
}

impl StudyReport {
    fn why_unjudged(&self, page: &mut Page) {
        if self.comparison.is_none() {
            page.headline(
                Tone::Open,
                "No judgement yet: `pi-eval prereg run` collects the replies",
            );
            return;
        }
        page.headline(
            Tone::Open,
            "No judgement: missing replies could change how a prediction fares",
        );
        page.line("Run this again for those that are absent or failed.");
        page.line(
            "A truncated, empty or withheld reply is final: if those keep it open, amend the plan.",
        );
    }

    fn provenance(&self) -> String {
        let made = format!("Lock {}, made {}", short(&self.lock.id), moment(self.lock.locked_at));
        match &self.commit {
            Some(commit) => {
                format!("{made}, in commit {} of {}", short(&commit.id), moment(commit.at))
            }
            None => {
                format!("{made}. This copy has no git history, so nothing here bears that date out")
            }
        }
    }

    fn list_attempts(&self, page: &mut Page) {
        let row = |attempt: &AttemptSummary| {
            let other = if attempt.lock == self.lock.id { "" } else { " (another lock)" };
            let replies =
                attempt.replies.map(|replies| format!("; {} in all", count(replies, "reply")));
            vec![
                attempt.attempt.to_string(),
                moment(attempt.started),
                format!("{}{other}", short(&attempt.lock)),
                format!("{}{}", attempt.outcome, replies.unwrap_or_default()),
            ]
        };
        page.title(if self.attempts.is_empty() { "No attempt is logged" } else { "Attempts" });
        page.table(self.attempts.iter().map(row));
    }

    fn conclusion(&self) -> String {
        let result = match &self.drift {
            _ if !self.is_judged() => "there is no judgement to check yet",
            None => "they give the logged result",
            Some(drift) if drift.overturns() => "this pi-eval does not reach the logged judgement",
            Some(_) => "they give the logged judgement, from figures that differ as shown above",
        };
        format!("Checked: the lock, its files, the log and the replies are intact; {result}.")
    }
}

fn prediction(page: &mut Page, judged: &Judged) {
    let (word, tone) = match judged.held {
        Some(true) => ("HELD", Tone::Good),
        Some(false) => ("FAILED", Tone::Bad),
        None => ("OPEN", Tone::Open),
    };
    let figures = judged.figures.iter().map(|(name, value)| format!("{name} = {}", figure(value)));
    let figures = Vec::from_iter(figures).join(", ");
    page.headline(tone, format!("{word:<8}{}", judged.prediction.claim));
    let details = [judged.prediction.holds_if.clone()]
        .into_iter()
        .chain((!figures.is_empty()).then(|| format!("with {figures}")))
        .chain(judged.error.iter().map(|error| format!("which cannot be worked out: {error}")));
    page.lines(details.map(|detail| format!("        {detail}")));
}

fn figure(value: &Value) -> String {
    match (value, value.as_f64()) {
        (Value::Null, _) => "unknown".to_owned(),
        (Value::String(text), _) => text.clone(),
        (Value::Array(items), _) => {
            format!("[{}]", Vec::from_iter(items.iter().map(figure)).join(", "))
        }
        (_, Some(small)) if small != 0.0 && small.abs() < 0.001 => format!("{small:.2e}"),
        (_, Some(number)) if number.fract() != 0.0 => format!("{number:.4}"),
        _ => value.to_string(),
    }
}

fn differences(page: &mut Page, drift: &Drift) {
    page.line(format!(
        "The files and replies are intact, but this pi-eval reads them differently from the build of {} that judged.",
        drift.judged_by
    ));
    page.line("The judgement above is the logged one; all that follows is today's.");
    page.lines(drift.error.iter().flat_map(|error| error.lines()));
    page.section("Graded differently", &[], &drift.regraded, |line| vec![line.clone()]);
    page.section("Figures that differ", &[], &drift.figures, |line| vec![line.clone()]);
    if !drift.predictions.is_empty() {
        page.line("Predictions that come out differently today");
        drift.predictions.iter().for_each(|judged| prediction(page, judged));
    }
}

fn script(page: &mut Page, analysis: &Analysis) {
    page.title(format!("Analysis: {}", analysis.command.join(" ")));
    let printed = analysis.output.lines().chain(analysis.messages.lines());
    page.lines(printed.map(|line| format!("  {}", line.replace('\t', "    "))));
    page.lines(analysis.error.iter().map(|error| format!("The analysis failed: {error}")));
    if analysis.same_as_logged == Some(false) {
        page.line("The analysis printed something else when the predictions were judged");
    }
}

fn amendments(page: &mut Page, lock: &Lock) {
    for old in lock.amends.iter().rev() {
        let seen = match old.results_seen {
            true => "AFTER its results had been seen",
            false => "before any reply was collected for it",
        };
        page.gap();
        page.line(format!(
            "Amends lock {} of {}, replaced {seen}",
            short(&old.id),
            moment(old.locked_at)
        ));
        page.line(format!("  it asked: {}", old.question));
        let predicted = old.predictions.iter();
        page.lines(predicted.map(|p| format!("  it predicted: {} ({})", p.claim, p.holds_if)));
        let changes =
            if old.changes.is_empty() { "nothing".to_owned() } else { some_of(&old.changes) };
        page.line(format!("  the difference: {changes}"));
        page.lines(old.reason.iter().map(|reason| format!("  the reason given: {reason}")));
    }
}
