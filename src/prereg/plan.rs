//! The plan's file.

use std::ops::Range;
use std::path::{Path, PathBuf};

use pi_eval_config::TomlSource;
use pi_eval_core::file::read_text;
use pi_eval_runner::MAX_REPS;
use pi_eval_stats::{DEFAULT_SEED, Rule};
use serde::Deserialize;
use toml::Spanned;
use toml::de::{DeTable, Deserializer};

use super::prediction::{self, Prediction};
use crate::{Criteria, DEFAULT_REPS, Error};

const KEYS: [&str; 13] = [
    "question",
    "suite",
    "a",
    "b",
    "reps",
    "rule",
    "margin",
    "frugal",
    "stop_early",
    "seed",
    "analysis",
    "inputs",
    "predictions",
];

#[derive(Deserialize)]
pub(super) struct Written {
    pub question: String,
    pub suite: Spanned<String>,
    pub a: Spanned<String>,
    pub b: Spanned<String>,
    reps: Option<Spanned<usize>>,
    pub rule: Option<Spanned<String>>,
    margin: Option<Spanned<f64>>,
    frugal: Option<Spanned<bool>>,
    stop_early: Option<bool>,
    seed: Option<Spanned<u64>>,
    pub analysis: Option<Spanned<Vec<String>>>,
    /// More files and folders to lock, such as those that the analysis script imports.
    #[serde(default)]
    pub inputs: Vec<Spanned<PathBuf>>,
    predictions: Spanned<Vec<WrittenPrediction>>,
}

#[derive(Deserialize)]
struct WrittenPrediction {
    claim: String,
    holds_if: Spanned<String>,
}

pub(super) struct Plan {
    pub written: Written,
    path: PathBuf,
    text: String,
}

impl Plan {
    pub fn load(path: &Path) -> Result<Self, Error> {
        let text = read_text(path)?;
        let source = TomlSource { path, text: &text };
        let table = source.parse()?;
        source.reject_unknown_keys(table.get_ref(), &KEYS)?;
        for prediction in prediction_tables(table.get_ref()) {
            source.reject_unknown_keys(prediction, &["claim", "holds_if"])?;
        }
        let written = Written::deserialize(Deserializer::from(table)).map_err(|error| {
            let remedy = "docs/preregistration.md shows a whole plan, and describes each key";
            source.error(error.span(), error.message(), remedy)
        })?;
        Ok(Self { written, path: path.to_owned(), text })
    }

    /// An error that points at a part of the file.
    pub fn invalid(&self, span: Range<usize>, message: &str, remedy: &str) -> Error {
        TomlSource { path: &self.path, text: &self.text }.error(Some(span), message, remedy).into()
    }

    pub fn reps(&self) -> usize {
        self.written.reps.as_ref().map_or(DEFAULT_REPS, |reps| *reps.get_ref())
    }

    pub fn predictions(&self) -> Vec<Prediction> {
        let plain = |written: &WrittenPrediction| Prediction {
            claim: written.claim.clone(),
            holds_if: written.holds_if.get_ref().clone(),
        };
        self.written.predictions.get_ref().iter().map(plain).collect()
    }

    pub fn criteria(&self) -> Result<Criteria, Error> {
        let Written { rule, margin, frugal, stop_early, seed, .. } = &self.written;
        let parse = |rule: &Spanned<String>| {
            let unknown = |error| self.invalid(rule.span(), &format!("{error}"), "correct `rule`");
            rule.get_ref().parse::<Rule>().map_err(unknown)
        };
        let seed = seed.as_ref().map_or(DEFAULT_SEED, |seed| *seed.get_ref());
        let frugal = frugal.as_ref().is_some_and(|frugal| *frugal.get_ref());
        let usual = Rule::default().in_force(frugal);
        Ok(Criteria {
            rule: rule.as_ref().map(parse).transpose()?.unwrap_or(usual),
            margin: margin.as_ref().map(|margin| *margin.get_ref()),
            frugal,
            stop_early: (*stop_early == Some(true)).then_some(seed),
            ..Criteria::default()
        })
    }

    /// Finds the slips that, once locked, only an amendment could put right.
    pub fn check(&self) -> Result<(), Error> {
        let (written, criteria) = (&self.written, self.criteria()?);
        let remedy = format!("give 1 to {MAX_REPS}");
        let in_range = (1..=MAX_REPS).contains(&self.reps());
        self.require(&written.reps, in_range, "`reps` is out of range", &remedy)?;
        let is_fraction = criteria.margin.is_some_and(|margin| (0.0..1.0).contains(&margin));
        let remedy = "give a fraction: 0.03 for 3 points";
        self.require(&written.margin, is_fraction, "`margin` is out of range", remedy)?;
        let can_spare = !criteria.frugal || criteria.rule == Rule::Strict;
        let message = "`frugal` works only with the strict rule";
        self.require(&written.frugal, can_spare, message, "remove it")?;
        let message = "`seed` orders the tasks for `stop_early`, which is off";
        let remedy = "add stop_early = true, or remove it; a sampling seed belongs in a config";
        self.require(&written.seed, criteria.stop_early.is_some(), message, remedy)?;
        let has_program = written.analysis.iter().all(|words| !words.get_ref().is_empty());
        let remedy = r#"write it as ["python3", "script.py"], or remove it"#;
        self.require(&written.analysis, has_program, "`analysis` is empty", remedy)?;

        if written.predictions.get_ref().is_empty() {
            let remedy = "add a [[predictions]] table with `claim` and `holds_if`";
            return Err(self.invalid(written.predictions.span(), "nothing is predicted", remedy));
        }
        written.predictions.get_ref().iter().try_for_each(
            |WrittenPrediction { holds_if, .. }| {
                prediction::check(holds_if.get_ref(), &criteria, self.reps())
                    .map_err(|(message, remedy)| self.invalid(holds_if.span(), &message, &remedy))
            },
        )
    }

    /// Fails at a key that is set, unless it is `sound`.
    fn require<T>(
        &self,
        key: &Option<Spanned<T>>,
        sound: bool,
        message: &str,
        remedy: &str,
    ) -> Result<(), Error> {
        let at_fault = key.as_ref().filter(|_| !sound);
        at_fault.map_or(Ok(()), |key| Err(self.invalid(key.span(), message, remedy)))
    }
}

fn prediction_tables<'a>(plan: &'a DeTable<'a>) -> impl Iterator<Item = &'a DeTable<'a>> {
    let list = plan.get("predictions").and_then(|value| value.get_ref().as_array());
    list.into_iter().flatten().filter_map(|value| value.get_ref().as_table())
}
