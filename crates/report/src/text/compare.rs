//! `compare` as a page.

use std::collections::HashMap;

use pi_eval_stats::{Comparison, Reason, Rule, Standing, Test};

use super::verdict::{self, Told};
use super::words::{answers, clip, count, or_unknown, percent, some_of};
use super::{audit, breakdown, changes, gates, notes, plan, terms};
use crate::{CompareReport, Content, Flip, Page, Pair, Report, Status};

pub(crate) const BY_CATEGORY: &str = "By category (a gap in one category can easily be chance)";

impl Report for CompareReport {
    fn page(&self) -> Page {
        let mut page = Page::default();
        let told: Vec<_> = self.pairs.iter().map(Told::new).collect();
        let answer = self.answer();
        answer.add_headline(&mut page);
        gates::add(&mut page, &self.gates);
        answer.add_points(&mut page);
        notes::stopped(&mut page, &self.collection);
        self.add_ranking(&mut page);
        for pair in &told {
            flips(&mut page, pair);
            pair.add_leaning(&mut page);
        }

        let sides = self.sides();
        page.gap();
        notes::sides_table(&mut page, &sides);
        page.gap();
        self.add_statistics(&mut page);
        page.lines(sides.iter().flat_map(|side| notes::gaps(side, Some(&self.collection))));
        told.iter().for_each(|pair| pair.add_usage(&mut page));
        self.add_categories(&mut page);
        breakdown::add(&mut page, &sides);
        audit::suspect_keys(&mut page, &self.suspect_keys);
        self.add_changes(&mut page);
        terms::add(&mut page, &sides, &self.pairs);

        page.gap();
        page.lines(self.method());
        page.lines(notes::provenance(&self.collection, &sides));
        self.add_open_questions(&mut page);
        page
    }

    fn status(&self) -> Status {
        self.exit_status()
    }

    fn content(&self) -> Content<'_> {
        Content::Comparison(self)
    }
}

impl Pair {
    pub(crate) fn title(&self) -> String {
        format!("{} against {}", self.a.name, self.b.name)
    }
}

impl CompareReport {
    /// Each pair's tests and interval.
    pub(crate) fn add_statistics(&self, page: &mut Page) {
        for pair in self.pairs.iter().map(Told::new) {
            page.line(pair.verdict(self.exploratory));
            page.lines(pair.sign_test_aside());
            page.lines(pair.difference());
        }
    }

    /// Two configs are read as new and old, and more as changes to the first.
    fn base(&self) -> usize {
        usize::from(self.pairs.len() == 1)
    }

    /// The settings in which two configs differ, in a few words.
    pub(crate) fn what_changed(&self) -> Option<String> {
        let differences = changes::known(&self.collection.preflight);
        let told = Vec::from_iter(differences.iter().map(|it| changes::briefly(it, self.base())));
        let [pair] = &self.pairs[..] else { return None };
        (!told.is_empty())
            .then(|| format!("from {} to {}: {}", pair.b.name, pair.a.name, some_of(&told)))
    }

    /// What a way of saving calls left out.
    pub(crate) fn not_run(&self) -> Option<String> {
        let first = &self.pairs.first()?.comparison;
        let stops = self
            .pairs
            .iter()
            .filter_map(|pair| Some((pair, pair.comparison.stop_early.filter(|it| it.stopped)?)));
        let stops = Vec::from_iter(stops.map(|(pair, stop)| {
            let whose =
                if self.pairs.len() > 1 { format!(" for {}", pair.b.name) } else { String::new() };
            format!("{} of {} tasks{whose}", first.tasks - stop.tasks_used, first.tasks)
        }));
        let stopped = (!stops.is_empty()).then(|| {
            format!(
                "{}, since the answer was clear without them. No figure counts them, and a stop tends to overstate the gap",
                some_of(&stops)
            )
        });
        let spared = (first.frugal && first.reps > 1).then(|| {
            "later tries of a task were left out once neither config could win it. The rates are of the first try alone".to_owned()
        });
        stopped
            .into_iter()
            .chain(spared)
            .reduce(|stopped, spared| format!("{stopped}. Also, {spared}"))
    }

    pub(crate) fn add_changes(&self, page: &mut Page) {
        let names = Vec::from_iter(self.sides().into_iter().map(|side| &*side.name));
        let differences = changes::known(&self.collection.preflight);
        changes::add(page, "How they differ", &differences, &names, self.base());
    }

    pub(crate) fn add_categories(&self, page: &mut Page) {
        if let [pair] = &self.pairs[..] {
            return Told::new(pair).add_categories(page);
        }
        let Some(longest) = self.pairs.iter().max_by_key(|pair| pair.a.graded) else { return };
        let heading = Vec::from_iter(
            ["category", "tasks"]
                .into_iter()
                .chain(self.sides().into_iter().map(|side| &*side.name)),
        );
        let rates = Vec::from_iter(self.pairs.iter().map(|pair| {
            HashMap::<_, _>::from_iter(pair.categories.iter().map(|it| (&*it.name, it.b)))
        }));
        page.whole_section(BY_CATEGORY, &heading, &longest.categories, |category| {
            let others = rates.iter().map(|rates| *rates.get(&*category.name)?);
            let rates =
                [category.a].into_iter().chain(others).map(|rate| or_unknown(rate, percent));
            [clip(&category.name, 60), category.tasks.to_string()]
                .into_iter()
                .chain(rates)
                .collect()
        });
    }

    pub(crate) fn add_open_questions(&self, page: &mut Page) {
        for pair in &self.pairs {
            page.gap();
            let open = what_is_open(pair);
            if self.pairs.len() > 1 && !open.is_empty() {
                page.title(pair.title());
            }
            page.lines(open);
        }
    }

    pub(crate) fn exploratory_note(&self) -> Option<String> {
        let rule = self.pairs.first().filter(|_| self.exploratory)?.comparison.rule;
        Some(format!(
            "Exploratory: the {rule} rule was not declared in pi-eval.toml or a locked plan, so it may have been chosen to fit the data"
        ))
    }

    /// What was measured and how, where that is not the default.
    pub(crate) fn method(&self) -> Vec<String> {
        let Some(first) = self.pairs.first().map(|pair| &pair.comparison) else {
            return Vec::new();
        };
        let mut notes = vec![notes::extent(&self.collection, first.reps)];
        let cut = self.sides().into_iter().filter(|side| side.reps_available > first.reps);
        notes.extend(cut.map(|side| {
            format!(
                "{}: only the first {} of its {} repetitions are used",
                side.name, first.reps, side.reps_available
            )
        }));
        notes.extend(first.clusters.map(|n| {
            format!("Tasks of one cluster count as one piece of evidence: {}", count(n, "cluster"))
        }));
        notes.extend(first.frugal.then(|| {
            "--frugal implies the strict rule, so the test over all tasks cannot name a winner"
                .to_owned()
        }));
        notes.extend(self.exploratory_note());
        if !first.sign_flip.exact && first.stop_early.is_none() {
            notes.push("The sign-flip test over all tasks is approximate at this size".to_owned());
        }
        notes.extend(self.pairs.iter().filter_map(|pair| savings(&pair.comparison)));
        notes
    }
}

fn savings(c: &Comparison) -> Option<String> {
    let full = 2 * c.tasks * c.reps;
    let stopped = c.stop_early.filter(|stopping| stopping.stopped);
    match (stopped, c.frugal) {
        (Some(stopping), _) => Some(format!(
            "Stopped early, after {} of {} tasks and {} of {full} replies; all figures are over those",
            stopping.tasks_used, c.tasks, c.calls
        )),
        (None, true) => Some(format!(
            "Frugal: {} of {full} replies; rates and the interval use the first repetition, and ties, \
             unstable tasks and noise floors are unknown",
            c.calls
        )),
        (None, false) if c.rule == Rule::Combined && c.decided_by != Some(Test::SignTest) => None,
        (None, false) => c.frugal_calls.filter(|frugal| *frugal < c.calls).map(|frugal| {
            format!(
                "--frugal would find the same wins and losses with {frugal} of these {} replies",
                c.calls
            )
        }),
    }
}

/// Why there is no decision, and what would bring one.
fn what_is_open(pair: &Pair) -> Vec<String> {
    let c = &pair.comparison;
    let mut lines = Vec::from_iter(verdict::reason(c));
    lines.extend(verdict::tempting_interval(c).map(str::to_owned));
    lines.extend(verdict::unproven_lead(pair));
    let lacks_replies = c.reason == Some(Reason::MissingReplies);
    lines.extend(lacks_replies.then(|| "To settle it: get the missing replies.".to_owned()));
    if let Some(advice) = &pair.advice {
        let lead = if lacks_replies { "If they leave it open" } else { "To settle it" };
        match verdict::large_enough(c, advice) {
            Some(enough) => lines.push(enough),
            None => {
                lines.push(format!("{lead}: {}", plan::need(advice)));
                lines.extend(plan::on_repetitions(advice));
            }
        }
        lines.extend(plan::on_margin(advice));
    }
    lines
}

fn flips(page: &mut Page, told: &Told) {
    let standings = told.order(Standing::Win, Standing::Loss);
    let heading = ["task", "expected", &told.first.name, &told.second.name];
    for (standing, title) in standings.into_iter().zip(told.wins_titles()) {
        let won = Vec::from_iter(told.pair.flipped.iter().filter(|flip| flip.standing == standing));
        page.section(title, &heading, &won, |flip: &&Flip| {
            let [first, second] = told.order(&flip.a, &flip.b).map(|said| answers(said, 36));
            let expected = clip(flip.expected.as_deref().unwrap_or("-"), 20);
            vec![clip(&flip.id, 64), expected, first, second]
        });
    }
}

impl Told<'_> {
    fn add_leaning(&self, page: &mut Page) {
        let heading = ["task", &self.first.name, &self.second.name];
        let title = "Mean scores on unstable tasks, widest gap first";
        page.section(title, &heading, &self.pair.leaning, |lean| {
            let [first, second] = self.order(lean.a, lean.b).map(percent);
            vec![clip(&lean.id, 64), first, second]
        });
    }

    fn add_categories(&self, page: &mut Page) {
        let heading = ["category", "tasks", "won", "lost", &self.first.name, &self.second.name];
        page.whole_section(BY_CATEGORY, &heading, &self.pair.categories, |c| {
            let counts = self.order(c.wins, c.losses).map(|n| n.to_string());
            let rates = self.order(c.a, c.b).map(|rate| or_unknown(rate, percent));
            [[clip(&c.name, 60), c.tasks.to_string()], counts, rates].concat()
        });
    }
}
