//! Arranges the sentences and tables of the text format on the HTML page.

use std::io;

use super::charts::{Intervals, Scatter};
use super::tasks::Tasks;
use super::{Body, Verdict};
use crate::text::answer::Answer;
use crate::text::verdict::Told;
use crate::text::{audit, breakdown, gates, notes, preflight};
use crate::{Collection, CompareReport, Page, RunReport, SideSummary, inert};

pub(super) fn comparison(report: &CompareReport) -> io::Result<Body> {
    let (told, sides) = (Vec::from_iter(report.pairs.iter().map(Told::new)), report.sides());
    let gates = gates::worst_first(&report.gates).map(crate::GateOutcome::answer);
    let verdicts =
        Vec::from_iter(gates.chain(report.answer().after_its_warnings()).map(Verdict::new));
    let mut body = Body {
        title: verdicts.first().map(|verdict| verdict.claim.clone()).unwrap_or_default(),
        verdicts,
        intervals: Intervals::new(&told),
        scatter: Scatter::new(&sides),
        tasks: Tasks::of_comparison(report)?,
        ..Body::default()
    };
    notes::stopped(&mut body.notices, &report.collection);
    add_warnings(&mut body.notices, Some(&report.collection), &sides);
    body.notices.lines(report.exploratory_note());

    report.add_open_questions(&mut body.questions);
    audit::suspect_keys(&mut body.questions, &report.suspect_keys);

    report.add_ranking(&mut body.figures);
    notes::sides_table(&mut body.figures, &sides);
    report.add_statistics(&mut body.figures);
    breakdown::add(&mut body.figures, &sides);
    told.iter().for_each(|pair| pair.add_leaning(&mut body.figures));
    report.add_categories(&mut body.categories);

    body.evidence.lines(report.method());
    let reps = report.pairs.first().map_or(0, |pair| pair.comparison.reps);
    body.add_evidence(&report.collection, &sides, reps);
    Ok(body)
}

pub(super) fn run(report: &RunReport) -> io::Result<Body> {
    let verdicts = Vec::from_iter(report.answer().after_its_warnings().map(Verdict::new));
    let mut body = Body {
        title: verdicts[0].claim.clone(),
        verdicts,
        tasks: Tasks::of_run(report)?,
        ..Body::default()
    };
    gates::add(&mut body.notices, &report.gates);
    let sides = [&report.config];
    notes::sides_table(&mut body.figures, &sides);
    breakdown::add(&mut body.figures, &sides);
    if let Some(collection) = &report.collection {
        notes::stopped(&mut body.notices, collection);
        body.add_evidence(collection, &sides, report.reps);
    }
    add_warnings(&mut body.notices, report.collection.as_ref(), &sides);
    Ok(body)
}

fn add_warnings(page: &mut Page, collection: Option<&Collection>, sides: &[&SideSummary]) {
    page.gap();
    page.lines(sides.iter().flat_map(|side| notes::gaps(side, collection)));
    if let Some(collection) = collection {
        page.lines(notes::borrowed_scores(collection));
        page.lines(collection.preflight.sides.iter().flat_map(notes::on_trust));
        page.lines(crate::text::notes::several_changes(&collection.preflight));
    }
}

impl Body {
    fn add_evidence(&mut self, collection: &Collection, sides: &[&SideSummary], reps: usize) {
        self.subtitle = inert::line(&notes::extent(collection, reps)).into_owned();
        let page = &mut self.evidence;
        page.lines(notes::provenance(collection, sides));
        page.title("Preflight");
        preflight::evidence(page, &collection.preflight);
        page.title("Fingerprints");
        let suite =
            vec![format!("suite {}", collection.suite.name), collection.suite.fingerprint.clone()];
        let runs = collection.preflight.sides.iter().filter_map(|side| {
            Some(vec![format!("stored run of {}", side.name), side.run.clone()?])
        });
        let version = vec!["pi-eval".to_owned(), env!("CARGO_PKG_VERSION").to_owned()];
        page.table([suite].into_iter().chain(runs).chain([version]));
    }
}

impl Verdict {
    fn new(answer: Answer) -> Self {
        let points =
            answer.points.iter().map(|(question, reply)| format!("{}: {reply}", question.label()));
        let lines = answer
            .figures
            .into_iter()
            .chain(points)
            .map(|line| inert::line(&line).into_owned())
            .collect();
        Self { tone: answer.tone, claim: inert::line(&answer.claim).into_owned(), lines }
    }
}
