//! `run`, `grade` and `noise` as a page.

use super::answer::{Answer, Question};
use super::words::{clip, count, or_unknown, percent};
use super::{audit, breakdown, cost, gates, notes, terms};
use crate::{
    Collection, Content, Graded, NoiseReport, Page, Report, RunReport, ShardReport, SideSummary,
    Status, Tone,
};

impl RunReport {
    pub(crate) fn answer(&self) -> Answer {
        let sure = self.interval.map(|ends| {
            let [low, high] = ends.map(percent);
            format!(
                "allowing for chance, it passes from {low} to {high} of tasks like these (95% sure)"
            )
        });
        let next = match (self.missing, self.failed) {
            _ if self.collection.is_none() || !self.gates.is_empty() => None,
            (1.., _) => Some("get the missing replies, which do not count as wrong"),
            (_, 1..) => Some(
                "look at the tasks that failed; `pi-eval compare` tells whether a change mends them",
            ),
            _ => Some("add harder tasks, since these could show no gain"),
        };
        let cost = cost::of_side(&self.config)
            .or(self.collection.as_ref().map(|_| cost::UNKNOWN.to_owned()));
        Answer::new(self.tone(), self.headline(), None)
            .with(Question::HowSure, sure)
            .with(Question::Cost, cost)
            .with(Question::Next, next.map(str::to_owned))
            .with_uses(&[&self.config])
    }

    fn headline(&self) -> String {
        let graded = self.passed + self.failed;
        let share = (graded > 0).then(|| {
            let of_replies = percent(self.passed as f64 / graded as f64);
            match self.config.pass_rate.map(percent).filter(|it| *it != of_replies) {
                Some(of_tasks) if self.missing > 0 => format!(" ({of_tasks} if tasks count alike)"),
                _ => format!(" ({of_replies})"),
            }
        });
        let missing = (self.missing > 0).then(|| format!(", {} missing", self.missing));
        let (share, missing) = (share.unwrap_or_default(), missing.unwrap_or_default());
        let SideSummary { name, mean_score, pass_rate, .. } = &self.config;
        let score = mean_score.filter(|_| mean_score != pass_rate);
        let score = score.map(|it| format!(", with a mean score of {}", percent(it)));
        let score = score.unwrap_or_default();
        format!("{name}: {} of {graded} passed{share}{score}{missing}", self.passed)
    }

    fn tone(&self) -> Tone {
        match self.exit_status() {
            Status::Done if self.failed > 0 => Tone::Plain,
            status => status.into(),
        }
    }

    /// What follows a task's id to tell its repetitions apart.
    pub(crate) fn rep_label(&self, result: &Graded) -> String {
        if self.reps > 1 { format!(" #{}", result.rep) } else { String::new() }
    }
}

impl Report for RunReport {
    fn page(&self) -> Page {
        let mut page = Page::default();
        let answer = self.answer();
        answer.add_headline(&mut page);
        gates::add(&mut page, &self.gates);
        answer.add_points(&mut page);
        for (title, passed) in [("Failed", Some(false)), ("Not graded", None)] {
            let results =
                Vec::from_iter(self.results.iter().filter(|result| result.passed == passed));
            page.section(title, &[], &results, |result| {
                vec![clip(&result.id, 64) + &self.rep_label(result), clip(&result.detail, 160)]
            });
        }
        breakdown::add(&mut page, &[&self.config]);
        match &self.collection {
            Some(collection) => details(&mut page, &self.config, collection, self.reps),
            None => page.lines(notes::gaps(&self.config, None)),
        }
        page.lines(self.recorded.iter().map(|file| format!("Recorded {file}")));
        page
    }

    fn status(&self) -> Status {
        self.exit_status()
    }

    fn content(&self) -> Content<'_> {
        Content::Run(self)
    }
}

impl Report for ShardReport {
    fn page(&self) -> Page {
        let mut page = Page::default();
        let (all, missing) =
            (count(self.collection.suite.tasks, "task"), count(self.missing, "reply"));
        page.line(format!("This shard has {} of {all}; {missing} missing", self.tasks));
        page.lines(notes::spend(&self.collection.spend));
        page.line("Join the shards' stores with `pi-eval merge`, then run the same command without --shard.");
        notes::stopped(&mut page, &self.collection);
        page
    }

    fn status(&self) -> Status {
        if self.missing == 0 { Status::Done } else { Status::Incomplete }
    }
}

impl Report for NoiseReport {
    fn page(&self) -> Page {
        let mut page = Page::default();
        let (name, tasks) = (&self.config.name, count(self.collection.suite.tasks, "task"));
        page.headline(Tone::Plain, match self.config.noise_floor {
            Some(floor) => format!("{name} differs from itself on {floor:.2} of {tasks}, from one repetition to another"),
            None => format!("{name} has no task with two graded replies"),
        });
        let rates = Vec::from_iter(self.pass_rates.iter().map(|rate| or_unknown(*rate, percent)));
        page.line(format!("Pass rate by repetition: {}", rates.join(", ")));
        let cost = cost::of_side(&self.config).unwrap_or_else(|| cost::UNKNOWN.to_owned());
        page.line(format!("{}: {cost}", Question::Cost.label()));
        page.line(format!(
            "{}: `pi-eval plan` tells how many tasks can show a change through this",
            Question::Next.label()
        ));
        audit::wavering(&mut page, &self.unstable);
        details(&mut page, &self.config, &self.collection, self.pass_rates.len());
        page
    }

    fn status(&self) -> Status {
        if self.config.missing.is_empty() { Status::Done } else { Status::Incomplete }
    }
}

fn details(page: &mut Page, side: &SideSummary, collection: &Collection, reps: usize) {
    page.gap();
    notes::sides_table(page, &[side]);
    terms::add(page, &[side], &[]);
    page.gap();
    page.lines(notes::gaps(side, Some(collection)));
    page.line(notes::extent(collection, reps));
    page.lines(notes::provenance(collection, &[side]));
    let run = collection.preflight.sides.first().and_then(|side| side.run.as_ref());
    page.lines(run.map(|run| format!("Stored as run {run}")));
    notes::stopped(page, collection);
}
