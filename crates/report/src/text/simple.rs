//! The smaller commands as a page.

use pi_eval_core::Severity;

use super::words::{count, dollars, moment, or_unknown, setting};
use crate::{
    CheckReport, Content, DryRun, DryRunSide, ExplainedCheck, Failure, MergeReport, Page, Report,
    RunList, RunSummary, Status, Tone, ValidateReport, Written,
};

impl ValidateReport {
    fn count(&self, severity: Severity) -> usize {
        self.problems.iter().filter(|problem| problem.severity == severity).count()
    }
}

impl Report for ValidateReport {
    fn page(&self) -> Page {
        let mut page = Page::default();
        self.problems.iter().for_each(|problem| page.lines(problem.to_string().lines()));
        page.gap();
        let (tasks, warnings) =
            (count(self.tasks, "task"), count(self.count(Severity::Warning), "warning"));
        page.headline(
            self.status().into(),
            match (self.count(Severity::Error), self.count(Severity::Unproven)) {
                (0, 0) => format!("{tasks}, all proven; {warnings}"),
                (errors, unproven) => {
                    format!("{tasks}: {}, {unproven} unproven, {warnings}", count(errors, "error"))
                }
            },
        );
        page
    }

    fn status(&self) -> Status {
        if self.count(Severity::Warning) == self.problems.len() {
            Status::Done
        } else {
            Status::Failed
        }
    }

    fn content(&self) -> Content<'_> {
        Content::Validation(self)
    }
}

impl Report for CheckReport {
    fn page(&self) -> Page {
        let mut page = Page::default();
        let word = if self.0.passed { "pass" } else { "fail" };
        page.headline(self.status().into(), format!("{word}: {}", self.0.detail));
        page.lines(self.0.extracted.as_ref().map(|extracted| format!("extracted: {extracted}")));
        page
    }

    fn status(&self) -> Status {
        if self.0.passed { Status::Done } else { Status::Failed }
    }
}

impl Report for ExplainedCheck {
    fn page(&self) -> Page {
        let mut page = self.grade.page();
        let read = self.place.zip(self.passage.as_ref());
        page.lines(read.map(|(place, passage)| format!("read from {place}: {passage}")));
        for candidates in self.candidates.chunk_by(|a, b| a.sentence == b.sentence) {
            page.title(format!("In \"{}\"", candidates[0].sentence));
            page.table(candidates.iter().map(|it| {
                let features =
                    it.features.iter().map(|(weight, words)| format!("{words} ({weight:+})"));
                vec![
                    it.text.clone(),
                    format!("{:+}", it.weight),
                    Vec::from_iter(features).join(", "),
                ]
            }));
        }
        page
    }

    fn status(&self) -> Status {
        self.grade.status()
    }
}

impl Report for DryRun {
    fn page(&self) -> Page {
        let mut page = Page::default();
        page.line(format!(
            "{} to make, besides a few probes. Nothing was sent.",
            count(self.calls, "task call")
        ));
        page.gap();
        let row = |side: &DryRunSide| {
            let amounts = [side.input_usd, side.expected_usd, side.worst_case_usd];
            let amounts = amounts.map(|amount| {
                if side.calls == 0 { "-".to_owned() } else { or_unknown(amount, dollars) }
            });
            [[side.name.clone(), side.stored.to_string(), side.calls.to_string()], amounts].concat()
        };
        let heading = ["", "stored", "calls", "input alone", "expected", "at most"];
        page.headed_table(&heading, self.sides.iter().map(row));
        if self.sides.iter().any(|side| side.calls > 0 && side.worst_case_usd.is_none()) {
            page.gap();
            page.line("An upper bound needs a price and `max_tokens`, and a tool loop has none.");
        }
        page
    }
}

impl Report for RunList {
    fn page(&self) -> Page {
        let mut page = Page::default();
        let row = |run: &RunSummary| {
            let what = ["model", "command", "url"].iter().find_map(|key| run.settings.get(*key));
            let [what, thinking] =
                [what, run.settings.get("thinking")].map(|v| v.map_or("-".to_owned(), setting));
            vec![
                run.id.clone(),
                run.name.clone(),
                what,
                thinking,
                run.replies.to_string(),
                moment(run.started),
            ]
        };
        if self.runs.is_empty() {
            page.line("The store has no runs.");
        } else {
            let heading = ["run", "config", "model", "thinking", "replies", "started"];
            page.headed_table(&heading, self.runs.iter().map(row));
        }
        page.lines(self.damaged.iter().map(|run| format!("{} is damaged: {}", run.id, run.fault)));
        page
    }
}

impl Report for MergeReport {
    fn page(&self) -> Page {
        let (runs, files) = (count(self.0.runs, "run"), count(self.0.files, "file"));
        let mut page = Page::default();
        page.line(format!("Merged {runs}: {files} of replies copied"));
        if self.0.kept_apart > 0 {
            page.line(format!(
                "{} kept apart from others of the same config; its next command takes the newest \
                 replies that are still valid",
                count(self.0.kept_apart, "run")
            ));
        }
        page
    }
}

impl Report for Written {
    fn page(&self) -> Page {
        let mut page = Page::default();
        page.lines(self.files.iter().map(|file| format!("Wrote {file}")));
        page.gap();
        page.lines(self.next.lines());
        page
    }
}

impl Report for Failure {
    fn page(&self) -> Page {
        let mut page = Page::default();
        let mut lines = self.error.lines();
        page.headline(Tone::Bad, lines.next().unwrap_or_default());
        page.lines(lines);
        page
    }

    fn status(&self) -> Status {
        self.status
    }

    fn content(&self) -> Content<'_> {
        Content::Failure(self)
    }
}
