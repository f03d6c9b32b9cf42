//! Arranges the sentences and tables of the text format on the HTML page: the answer first, and the statistics last.

use std::collections::BTreeMap;
use std::io;

use super::body::{Body, Part};
use super::charts::{Gaps, Matrix, Plot};
use super::groups::Grouping;
use super::marks::colour;
use super::tasks::Tasks;
use crate::page::Block;
use crate::text::answer::{Answer, Question};
use crate::text::compare::BY_CATEGORY;
use crate::text::verdict::Told;
use crate::text::{audit, breakdown, gates, history, notes, preflight, terms};
use crate::words::{clip, percent};
use crate::{
    Article, Collection, CompareReport, GateOutcome, HistoryReport, Page, RunReport, Section,
    SideSummary, TaskDetail, Tone,
};

const WARNINGS: &str = "Before you rely on this";
/// A history shows the changed settings of this many runs.
const CHANGES_SHOWN: usize = 50;

pub(super) fn comparison(report: &CompareReport) -> io::Result<Body> {
    let (told, sides) = (Vec::from_iter(report.pairs.iter().map(Told::new)), report.sides());
    let reps = report.pairs.first().map_or(0, |pair| pair.comparison.reps);
    let mut answer = report.answer();
    answer.points.splice(..0, report.not_run().map(|words| (Question::NotRun, words)));
    let answer = answer.with(Question::Changed, report.what_changed());
    let mut body = Body {
        subtitle: notes::extent(&report.collection, reps),
        answers: answers(&report.gates, answer),
        tasks: Tasks::new(&sides, &report.detail, reps, &Grouping::of_comparison(report, reps))?,
        ..Body::default()
    };
    body.card(WARNINGS, |page| {
        add_warnings(page, Some(&report.collection), &sides);
        page.lines(report.exploratory_note());
        audit::suspect_keys(page, &report.suspect_keys);
    });
    let is_ranked = !report.ranking.is_empty();
    body.parts.push(Part::Charts(
        Gaps::new(&told).filter(|_| !is_ranked),
        Vec::from_iter(Plot::of_configs(report)),
    ));
    body.card("", |page| report.add_ranking(page));
    body.card("How they differ", |page| report.add_changes(page));
    body.parts.push(Part::Tasks);
    body.card("", |page| report.add_categories(page));
    body.add_breakdown(&sides);
    body.card("What a reply takes", |page| told.iter().for_each(|pair| pair.add_usage(page)));
    body.parts.extend(is_ranked.then(|| Part::Charts(Gaps::new(&told), Vec::new())));
    body.card("Statistics", |page| {
        page.lines(report.not_run().map(|words| format!("{}: {words}", Question::NotRun.label())));
        notes::sides_table(page, &sides);
        page.gap();
        report.add_statistics(page);
        report.add_open_questions(page);
        terms::add(page, &sides, &report.pairs);
    });
    body.card("Method and evidence", |page| {
        page.lines(report.method());
        add_evidence(page, &report.collection, &sides);
    });
    Ok(body)
}

pub(super) fn run(report: &RunReport) -> io::Result<Body> {
    let (sides, collection) = ([&report.config], report.collection.as_ref());
    let mut body = Body {
        subtitle: collection.map(|it| notes::extent(it, report.reps)).unwrap_or_default(),
        answers: answers(&report.gates, report.answer()),
        tasks: Tasks::new(
            &sides,
            &report.detail,
            report.reps,
            &Grouping::of_run(&report.detail, report.reps),
        )?,
        ..Body::default()
    };
    body.card(WARNINGS, |page| add_warnings(page, collection, &sides));
    body.parts.push(Part::Tasks);
    body.card("", |page| add_categories(page, &report.detail));
    body.add_breakdown(&sides);
    body.card("Statistics", |page| {
        notes::sides_table(page, &sides);
        terms::add(page, &sides, &[]);
    });
    body.card("Method and evidence", |page| {
        collection.into_iter().for_each(|it| add_evidence(page, it, &sides))
    });
    Ok(body)
}

pub(super) fn history(report: &HistoryReport) -> Body {
    let mut body =
        Body { subtitle: report.extent(), answers: vec![report.answer()], ..Body::default() };
    body.card(WARNINGS, |page| page.lines(&report.damage));
    let plots = [Plot::of_pass_rates(report), Plot::of_costs(report)];
    body.parts.push(Part::Charts(None, plots.into_iter().flatten().collect()));
    body.card("", |page| {
        page.whole_section(
            history::STARTED_TO_FAIL,
            &history::FAILURE_HEADING,
            &report.started_to_fail,
            history::failure_row,
        );
    });
    body.card("", |page| {
        page.title("Runs, newest first");
        page.lines(report.notes());
        page.gap();
        page.headed_table(&history::RUN_HEADING, report.runs.iter().rev().map(history::run_row));
    });
    body.card("Changed settings", |page| {
        let mut changed = report.runs.iter().rev().filter(|run| !run.differences.is_empty());
        changed.by_ref().take(CHANGES_SHOWN).for_each(|run| report.add_changes(page, run));
        page.lines(
            changed.next().map(|_| "Earlier changes are left out: --format json has them all"),
        );
    });
    body
}

pub(super) fn article(article: Article) -> Body {
    let Article { language, subtitle, title, lead, sections } = article;
    let part = |section| match section {
        Section::Card(title, page) => Part::Card { title, page, matrices: Vec::new() },
        Section::Chart(title, shares) => Part::Charts(None, vec![Plot::of_shares(title, shares)]),
        Section::Thread(title, posts) => {
            let class = |side: Option<usize>| side.map_or("plain".to_owned(), colour);
            let posts = posts.into_iter().map(|(side, page)| (class(side), page)).collect();
            Part::Thread { title, posts }
        }
    };
    Body {
        language: Some(language),
        subtitle,
        answers: vec![Answer::new(Tone::Plain, title, Some(lead))],
        parts: sections.into_iter().map(part).collect(),
        tasks: None,
    }
}

/// Any other result, under its first headline or line.
pub(super) fn plain(mut page: Page) -> Body {
    let claim = page.gist().to_owned();
    let at = page.blocks.iter().position(
        |it| matches!(it, Block::Headline(_, text) | Block::Line(text) if *text == claim),
    );
    let tone = match at.map(|at| page.blocks.remove(at)) {
        Some(Block::Headline(tone, _)) => tone,
        _ => Tone::Plain,
    };
    let claim = if claim.is_empty() { "Result".to_owned() } else { claim };
    let mut body = Body { answers: vec![Answer::new(tone, claim, None)], ..Body::default() };
    page.blocks.drain(..page.blocks.iter().take_while(|it| matches!(it, Block::Gap)).count());
    body.card("Details", |card| card.append(page));
    body
}

/// A gate is what its reader came for.
fn answers(gates: &[GateOutcome], answer: Answer) -> Vec<Answer> {
    gates::worst_first(gates).map(GateOutcome::answer).chain(answer.after_its_warnings()).collect()
}

fn add_warnings(page: &mut Page, collection: Option<&Collection>, sides: &[&SideSummary]) {
    collection.into_iter().for_each(|collection| notes::stopped(page, collection));
    page.lines(sides.iter().flat_map(|side| notes::gaps(side, collection)));
    if let Some(collection) = collection {
        page.lines(notes::borrowed_scores(collection));
        page.lines(collection.preflight.sides.iter().flat_map(notes::on_trust));
        page.lines(notes::several_changes(&collection.preflight).filter(|_| sides.len() == 2));
    }
}

fn add_categories(page: &mut Page, tasks: &[TaskDetail]) {
    let mut categories = BTreeMap::<_, [usize; 3]>::new();
    for task in tasks {
        let [members, passed, graded] = categories.entry(task.category.as_deref()).or_default();
        *members += 1;
        for has_passed in task.sides.iter().flatten().filter_map(|it| it.graded.passed) {
            *passed += usize::from(has_passed);
            *graded += 1;
        }
    }
    let categories = Vec::from_iter(categories.iter().filter(|_| categories.len() > 1));
    page.whole_section(
        BY_CATEGORY,
        &["category", "tasks", "replies that passed"],
        &categories,
        |&(name, &[tasks, passed, graded])| {
            let share = if graded > 0 {
                format!(" ({})", percent(passed as f64 / graded as f64))
            } else {
                String::new()
            };
            vec![
                clip(name.unwrap_or("(none)"), 60),
                tasks.to_string(),
                format!("{passed} of {graded}{share}"),
            ]
        },
    );
}

fn add_evidence(page: &mut Page, collection: &Collection, sides: &[&SideSummary]) {
    page.lines(notes::provenance(collection, sides));
    page.title("Preflight");
    preflight::evidence(page, &collection.preflight);
    page.title("Fingerprints");
    let suite =
        vec![format!("suite {}", collection.suite.name), collection.suite.fingerprint.clone()];
    let runs =
        collection.preflight.sides.iter().filter_map(|side| {
            Some(vec![format!("stored run of {}", side.name), side.run.clone()?])
        });
    let version = vec!["pi-eval".to_owned(), env!("CARGO_PKG_VERSION").to_owned()];
    page.table([suite].into_iter().chain(runs).chain([version]));
}

impl Body {
    fn add_breakdown(&mut self, sides: &[&SideSummary]) {
        let matrices = sides.iter().filter_map(|side| Matrix::new(side)).collect();
        self.card_with("In more detail", matrices, |page| {
            breakdown::add_with_no_matrix(page, sides)
        });
    }
}
