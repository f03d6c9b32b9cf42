//! `run`, `compare` and `compare_scores`.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use pi_eval::report::{CompareReport, Depth, Format, Report as _, RunReport};
use pi_eval::runner::config::{Config, Project};
use pi_eval::runner::{Concurrency, Event, Interrupt, Options, Source};
use pi_eval::stats::{DEFAULT_SEED, Rule};
use pi_eval::suite::{ColumnChoice, LoadOptions, OwnGrader, Subset};
use pi_eval::{Criteria, Error, Job, Requirement, ScoreSheets, Setup, SuiteRequest};
use pyo3::prelude::*;
use rust_decimal::Decimal;
use serde::Deserialize;

use crate::errors::raised;
use crate::functions::{self, Described};
use crate::threads::{new_pool, pool};

/// How often Python gets to hear Ctrl-C.
const PATIENCE: Duration = Duration::from_millis(50);

/// A result, which can be written in any format.
#[pyclass(frozen, module = "pi_eval._native")]
pub(crate) struct Report(Kind);

enum Kind {
    Comparison(Box<CompareReport>),
    Run(Box<RunReport>),
}

#[pymethods]
impl Report {
    /// `format` is a format's name, or the name of a file whose extension stands for one.
    fn write(&self, py: Python, format: &str) -> PyResult<String> {
        let known = Format::named(format).or(Format::of_file(format.as_ref()));
        let remedy = "use text, json, jsonl, markdown, html, junit or csv";
        let format = known
            .ok_or_else(|| raised(py, Error::usage(format!("`{format}` is no format"), remedy)))?;
        let (mut out, pool) = (Vec::new(), pool(py)?);
        py.detach(|| {
            pool.install(|| match &self.0 {
                Kind::Comparison(report) => report.write(format, &mut out),
                Kind::Run(report) => report.write(format, &mut out),
            })
        })?;
        Ok(String::from_utf8_lossy(&out).into_owned())
    }

    fn exit_code(&self) -> u8 {
        match &self.0 {
            Kind::Comparison(report) => report.status() as u8,
            Kind::Run(report) => report.status() as u8,
        }
    }
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Side {
    Named(String),
    Function(Described),
}

/// The options that decide a comparison.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Deciding {
    rule: Option<String>,
    margin: Option<f64>,
    fail_if_worse: Vec<String>,
    require_better: Vec<String>,
    require_not_worse: Vec<String>,
    frugal: bool,
    stop_early: bool,
    seed: Option<u64>,
}

impl Deciding {
    /// `named` are the sides that were given by name.
    fn criteria(&self, setup: &Setup, named: &[String], depth: Depth) -> Result<Criteria, Error> {
        let rule = self.rule.as_deref().map(str::parse::<Rule>).transpose()?;
        let name = |typed: &String| setup.name_of(typed, named);
        let requirements =
            (self.fail_if_worse.iter().map(|it| name(it).map(Requirement::NotBeaten)))
                .chain(self.require_better.iter().map(|it| name(it).map(Requirement::Better)))
                .chain(self.require_not_worse.iter().map(|it| name(it).map(Requirement::NotWorse)));
        Ok(Criteria {
            margin: self.margin,
            requirements: requirements.collect::<Result<_, _>>()?,
            stop_early: self.stop_early.then_some(self.seed.unwrap_or(DEFAULT_SEED)),
            depth,
            ..setup.criteria(rule, self.frugal)?
        })
    }
}

/// All that `run` or `compare` was given, apart from the functions themselves.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Request {
    sides: Vec<Side>,
    /// `None` for a run.
    deciding: Option<Deciding>,
    min_pass_rate: Option<f64>,
    suite: Option<PathBuf>,
    rows: Option<String>,
    grader: Option<String>,
    grader_reads: Vec<String>,
    template: Option<String>,
    columns: BTreeMap<String, Vec<String>>,
    limit: Option<usize>,
    category: Vec<String>,
    task: Vec<String>,
    failed_in: Option<String>,
    reps: Option<usize>,
    concurrency: Option<usize>,
    timeout: Option<f64>,
    fresh: bool,
    batch: bool,
    budget: Option<Decimal>,
    store: Option<PathBuf>,
}

enum News {
    Notice(String),
    Planned(usize),
    Replied,
}

impl Request {
    fn suite(&mut self, own_grader: Option<OwnGrader>) -> Result<SuiteRequest, Error> {
        let columns = self
            .columns
            .iter()
            .flat_map(|(field, all)| all.iter().map(|it| ColumnChoice::new(field, it)));
        let options = LoadOptions {
            grader: self.grader.clone().filter(|_| own_grader.is_none()),
            own_grader,
            template: self.template.clone(),
            columns: columns.collect::<Result<_, _>>()?,
            placed: self.grader_reads.clone(),
            subset: Subset {
                categories: self.category.clone(),
                ids: self.task.clone(),
                limit: self.limit,
                failed_in: None,
            },
        };
        let contents = self.rows.take().map(String::into_bytes);
        let path = if contents.is_some() { Some("rows.json".into()) } else { self.suite.clone() };
        Ok(SuiteRequest { path, contents, options, failed_in: self.failed_in.clone() })
    }

    fn work(
        mut self,
        starts: Vec<Py<PyAny>>,
        check: Option<Py<PyAny>>,
        interrupt: Interrupt,
        tell: impl Fn(News),
    ) -> Result<Kind, Error> {
        let setup = Setup::new(Project::find()?, self.store.clone());
        let own_grader =
            check.map(|check| functions::grader(self.grader.clone().unwrap_or_default(), check));
        let name =
            |side: &Side| if let Side::Named(name) = side { Some(name.clone()) } else { None };
        let (named, request) =
            (Vec::from_iter(self.sides.iter().filter_map(name)), self.suite(own_grader)?);
        if self.deciding.is_none() {
            // A name that stands for several configs is refused here.
            named.iter().try_for_each(|name| {
                Config::named(name, setup.project.as_ref(), "".as_ref()).map(drop)
            })?;
        }
        let (suite, sides) = match starts.is_empty() {
            true => setup.suite_and_sides(&request, &named)?,
            false => (setup.suite(&request, &named)?, self.mixed_sides(&setup, starts)?),
        };
        suite.warnings.iter().for_each(|warning| tell(News::Notice(warning.to_string())));
        let listener = |event: Event| match event {
            Event::Notice(notice) => tell(News::Notice(notice.to_owned())),
            Event::Planned(calls) => tell(News::Planned(calls)),
            Event::Replied { .. } => tell(News::Replied),
            _ => {}
        };
        let Request { reps, fresh, batch, budget, .. } = self;
        let concurrency = self.concurrency.map_or(Concurrency::Auto, Concurrency::Fixed);
        let options = Options {
            store: setup.store.clone(),
            concurrency,
            fresh,
            batch,
            budget,
            interrupt,
            ..Options::default()
        };
        let job = Job { suite: &suite, sides, reps, options, listener: &listener };
        Ok(match &self.deciding {
            Some(deciding) => Kind::Comparison(
                pi_eval::compare(job, &deciding.criteria(&setup, &named, Depth::Everything)?)?
                    .into(),
            ),
            None => {
                let report = pi_eval::run(job, None, Depth::Everything)?;
                Kind::Run(
                    self.min_pass_rate
                        .into_iter()
                        .fold(report, RunReport::requiring_pass_rate)
                        .into(),
                )
            }
        })
    }

    fn mixed_sides(&mut self, setup: &Setup, starts: Vec<Py<PyAny>>) -> Result<Vec<Source>, Error> {
        let timeout = Config::new("timeout", Default::default()).time_limit(
            "timeout",
            self.timeout,
            600.0,
        )?;
        let (mut starts, mut sides) = (starts.into_iter(), Vec::new());
        for side in std::mem::take(&mut self.sides) {
            match side {
                Side::Named(name) => sides.extend(setup.sides(&[name])?),
                Side::Function(described) => sides
                    .extend(starts.next().map(|start| functions::side(described, start, timeout))),
            }
        }
        Ok(sides)
    }
}

fn parsed<T: serde::de::DeserializeOwned>(py: Python, json: &str) -> PyResult<T> {
    let unfit = |error: serde_json::Error| {
        let said = error.to_string();
        let said = said.split(" at line ").next().unwrap_or_default();
        raised(py, Error::usage(format!("an option is wrong: {said}"), "see docs/python.md"))
    };
    serde_json::from_str(json).map_err(unfit)
}

/// Does the work on other threads, while this one tells `progress` of it and listens for Ctrl-C.
#[pyfunction]
pub(crate) fn execute(
    py: Python,
    request: &str,
    starts: Vec<Py<PyAny>>,
    check: Option<Py<PyAny>>,
    progress: &Bound<PyAny>,
) -> PyResult<Report> {
    let (request, interrupt): (Request, _) = (parsed(py, request)?, Interrupt::default());
    let (sender, news) = mpsc::channel();
    // A pool of its own: the job blocks one thread, and its functions may call `grade_many`.
    let (pool, handle, news) = (new_pool()?, interrupt.clone(), Mutex::new(news));
    let worker = std::thread::spawn(move || {
        pool.install(move || request.work(starts, check, handle, |it| drop(sender.send(it))))
    });
    let mut stopped = None;
    loop {
        let heard = match py
            .detach(|| news.lock().unwrap_or_else(PoisonError::into_inner).recv_timeout(PATIENCE))
        {
            Err(RecvTimeoutError::Disconnected) => break,
            Err(RecvTimeoutError::Timeout) => Ok(()),
            Ok(News::Notice(notice)) => progress.call_method1("notice", (notice,)).map(drop),
            Ok(News::Planned(calls)) => progress.call_method1("planned", (calls,)).map(drop),
            Ok(News::Replied) => progress.call_method0("replied").map(drop),
        };
        if let Err(error) = heard.and_then(|()| py.check_signals()) {
            interrupt.request();
            // A second Ctrl-C does not wait for the work to end in good order.
            if let Some(first) = stopped.replace(error) {
                return Err(first);
            }
        }
    }
    let outcome =
        py.detach(|| worker.join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic));
    stopped.map_or_else(|| outcome.map(Report).map_err(|error| raised(py, error)), Err)
}

type Sides = Vec<(String, Vec<Vec<Option<f64>>>)>;

/// `in_detail` keeps each score, for the page and the rows.
#[pyfunction]
pub(crate) fn compare_scores(
    py: Python,
    sides: Sides,
    ids: Option<Vec<String>>,
    clusters: Option<Vec<Option<String>>>,
    deciding: &str,
    in_detail: bool,
) -> PyResult<Report> {
    let (deciding, pool): (Deciding, _) = (parsed(py, deciding)?, pool(py)?);
    let work = || {
        let depth = if in_detail { Depth::Everything } else { Depth::Summary };
        let criteria = deciding.criteria(&Setup::new(None, None), &[], depth)?;
        pi_eval::compare_scores(&ScoreSheets { sides, ids, clusters }, &criteria)
    };
    let report = py.detach(|| pool.install(work)).map_err(|error| raised(py, error))?;
    Ok(Report(Kind::Comparison(report.into())))
}
