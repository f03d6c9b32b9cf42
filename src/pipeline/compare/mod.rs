//! The main job: a paired verdict, next to its cost.

mod gates;
mod pair;
mod sparing;
mod usage;

use pi_eval_report::{CompareReport, Depth};
use pi_eval_stats::{Backing, Options, Rule, Standing, compare_many, rank, stop_order};
use pi_eval_suite::Suite;

use self::gates::Gates;
pub use self::gates::Requirement;
use crate::pipeline::session::{Session, StoredReps};
use crate::pipeline::summary::View;
use crate::pipeline::{clusters, detail, lines};
use crate::{Error, Job};

/// How a comparison is decided.
#[derive(Debug, Clone, Default)]
pub struct Criteria {
    /// Which tasks count, and which test decides.
    pub rule: Rule,
    /// What a winner needs besides that test.
    pub backing: Backing,
    /// Whether the rule may have been chosen after seeing the data. The report then says so.
    pub exploratory: bool,
    /// The difference in mean score that is too small to matter. It allows `equivalent`.
    pub margin: Option<f64>,
    /// What must be shown for the command to succeed.
    pub requirements: Vec<Requirement>,
    /// Stop repeating a task once it can be neither a win nor a loss. It turns the combined rule
    /// into the strict one.
    pub frugal: bool,
    /// Take tasks in the random order that this seed gives, and stop once the evidence is decisive.
    pub stop_early: Option<u64>,
    /// How much the report keeps about each task. It changes no result.
    pub depth: Depth,
}

/// Proves the suite, checks the sides, gets the replies that are missing, and compares each later
/// side with the first.
pub fn compare(job: Job, criteria: &Criteria) -> Result<CompareReport, Error> {
    if job.sides.len() < 2 {
        let remedy = "name two, as in `pi-eval compare new old`, or define them in pi-eval.toml";
        return Err(Error::usage("a comparison needs two configs", remedy));
    }
    job.require_whole_suite()?;
    let names = Vec::from_iter(job.sides.iter().map(pi_eval_runner::Source::name));
    let gates = Gates::new(criteria, &names)?;
    // Bad criteria are refused before the store is touched. The order of tasks cannot be bad, and waits
    // for the clusters that the sides imply.
    options(
        job.suite,
        &Criteria { stop_early: None, ..criteria.clone() },
        &Gates::default(),
        None,
    )?;
    let concurrency = job.options.concurrency.fixed();

    let stored = if criteria.frugal { StoredReps::All } else { StoredReps::Whole };
    let mut session = Session::open_using(job, stored)?;
    crate::pipeline::failures::refuse_the_run_that_chose(&session)?;
    session.is_gated = !criteria.requirements.is_empty();
    let options = options(session.suite, criteria, &gates, clusters::of_session(&session))?;
    if options.frugal || options.stop_early.is_some() {
        sparing::collect(&mut session, &options, &gates, concurrency)?;
    } else {
        session.collect_all()?;
    }
    let collection = session.finish()?;

    let scores = (0..names.len()).map(|side| View::whole(&session, side).scores());
    let scores = scores.collect::<Result<Vec<_>, _>>()?;
    let comparisons = compare_many(&scores[0], &scores[1..], &options)?;
    let ranks = if names.len() > 2 { rank(&scores, &comparisons, &options)? } else { Vec::new() };
    let outcomes = gates.outcomes(&session, &comparisons);
    let pairs = comparisons.into_iter().enumerate();
    let pairs =
        pairs.map(|(index, comparison)| pair::describe(&session, index + 1, comparison, &options));
    let pairs = pairs.collect::<Result<Vec<_>, _>>()?;
    let comparisons = || pairs.iter().map(|pair| &pair.comparison);
    let used = |task: usize, side: usize| match side.checked_sub(1) {
        Some(pair) => pairs[pair].comparison.reps_used[task][1],
        None => comparisons().map(|c| c.reps_used[task][0]).max().unwrap_or(0),
    };
    let flipped = |task: usize| {
        comparisons().any(|c| matches!(c.standings[task], Standing::Win | Standing::Loss))
    };
    let begun = lines::begin(&session, criteria.depth, used)?;
    let report = CompareReport {
        ranking: Vec::new(),
        detail: detail::gather(&mut session, criteria.depth, used, flipped)?,
        gates: outcomes,
        exploratory: criteria.exploratory,
        suspect_keys: crate::pipeline::audit::suspect_keys(
            session.suite,
            &Vec::from_iter(&session.sheets),
        ),
        lines: lines::finish(session, begun, used)?,
        pairs,
        collection,
    };
    Ok(report.ranked(&ranks))
}

/// The statistics' options for these criteria, leaving out their requirements.
#[cfg(feature = "prereg")]
pub(crate) fn stats_options(suite: &Suite, criteria: &Criteria) -> Result<Options, Error> {
    options(suite, criteria, &Gates::default(), clusters::declared(suite))
}

fn options(
    suite: &Suite,
    criteria: &Criteria,
    gates: &Gates,
    clusters: Option<Vec<u32>>,
) -> Result<Options, Error> {
    let order = |seed| {
        let ids = Vec::from_iter(suite.tasks.iter().map(|task| &task.id));
        stop_order(&ids, clusters.as_deref(), seed)
    };
    let options = Options {
        rule: criteria.rule,
        backing: criteria.backing,
        margin: criteria.margin,
        frugal: criteria.frugal,
        gates: gates.for_stats(),
        stop_early: criteria.stop_early.map(order).transpose()?,
        clusters,
    };
    options.check(suite.tasks.len())?;
    Ok(options)
}
