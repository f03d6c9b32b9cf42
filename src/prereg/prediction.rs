//! The figures that a prediction can name, and whether it holds of them.

use std::collections::BTreeMap;

use pi_eval_core::text::suggest;
use pi_eval_report::Pair;
use pi_eval_suite::expr::{Expr, Value};
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::digest;

use crate::Criteria;

/// Figures of the comparison that follow from the scores.
pub(super) const SCORED: [&str; 15] = [
    "verdict",
    "reason",
    "decided_by",
    "wins",
    "losses",
    "ties",
    "unstable",
    "informative",
    "p",
    "min_p",
    "sign_flip.p",
    "difference",
    "interval",
    "tasks",
    "reps",
];
/// The same for each side.
pub(super) const SCORED_BY_SIDE: [&str; 3] = ["pass_rate", "mean_score", "noise_floor"];
/// Figures that describe the replies in other ways.
const DESCRIBED: [&str; 3] = ["cost_ratio", "calls", "missing"];
const DESCRIBED_BY_SIDE: [&str; 8] = [
    "cost_usd",
    "cost_per_reply_usd",
    "input_tokens",
    "output_tokens",
    "latency_ms",
    "graded",
    "wrong",
    "no_answer",
];
const UNKNOWN_IF_FRUGAL: [&str; 4] = ["ties", "unstable", "a.noise_floor", "b.noise_floor"];
/// The values of `verdict`, `reason` and `decided_by`, the only figures that are text.
const WORDS: [&str; 10] = [
    "a_better",
    "b_better",
    "equivalent",
    "cannot_tell",
    "too_few_informative",
    "not_significant",
    "unconfirmed",
    "missing_replies",
    "sign_test",
    "all_tasks",
];

/// Figures by their path in the comparison's JSON.
pub(super) type Figures = BTreeMap<String, Json>;

/// A claim, and the test that decides it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Prediction {
    /// The claim, in words.
    pub claim: String,
    /// An expression over the comparison's figures.
    pub holds_if: String,
}

/// What became of a prediction.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Judged {
    /// The prediction.
    #[serde(flatten)]
    pub prediction: Prediction,
    /// Whether it held; `None` while there is no judgement.
    pub held: Option<bool>,
    /// The figures that it names.
    pub figures: BTreeMap<String, Json>,
    /// Why it could not be worked out, which counts as failing.
    pub error: Option<String>,
}

fn names(whole: &[&str], by_side: &[&str]) -> Vec<String> {
    let sided = ["a", "b"].map(|side| by_side.iter().map(move |name| format!("{side}.{name}")));
    whole.iter().map(|name| (*name).to_owned()).chain(sided.into_iter().flatten()).collect()
}

/// The figures that no scoring of a missing reply can foretell.
pub(super) fn described_names() -> Vec<String> {
    names(&DESCRIBED, &DESCRIBED_BY_SIDE)
}

fn all_names() -> Vec<String> {
    [names(&SCORED, &SCORED_BY_SIDE), described_names()].concat()
}

pub(super) fn figures(pair: &Pair) -> Figures {
    pick(&digest::json(pair), all_names())
}

/// The figures at these paths.
pub(super) fn pick(json: &Json, names: impl IntoIterator<Item = String>) -> Figures {
    let figure = |name: String| {
        let value = name.split('.').fold(json, |value, key| &value[key]).clone();
        (name, value)
    };
    names.into_iter().map(figure).collect()
}

/// Whether `holds_if` is true of these figures. It fails if it reads one that is not among them.
pub(super) fn holds(holds_if: &str, figures: &Figures) -> Result<bool, String> {
    let lookup = |name: &str| match figures.get(name)? {
        Json::String(dollars) if name.ends_with("_usd") => Value::decimal(dollars),
        value => Value::from_json(value),
    };
    match Expr::parse(holds_if).and_then(|expr| expr.eval(&lookup)) {
        Ok(Value::Bool(held)) => Ok(held),
        Ok(_) => Err("it gives a value, not true or false".to_owned()),
        Err(error) => Err(error.to_string()),
    }
}

impl Judged {
    pub(super) fn open(prediction: Prediction) -> Self {
        Self { prediction, held: None, figures: Figures::new(), error: None }
    }

    pub(super) fn of(prediction: Prediction, figures: &Figures) -> Self {
        let outcome = holds(&prediction.holds_if, figures);
        let expr = Expr::parse(&prediction.holds_if);
        let named = expr.iter().flat_map(Expr::variables);
        let figures = named.filter_map(|name| Some((name.to_owned(), figures.get(name)?.clone())));
        Self {
            held: Some(outcome == Ok(true)),
            figures: figures.collect(),
            error: outcome.err(),
            prediction,
        }
    }
}

/// Finds what would keep `holds_if` from meaning what it seems to: a message and a remedy.
pub(super) fn check(
    holds_if: &str,
    criteria: &Criteria,
    reps: usize,
) -> Result<(), (String, String)> {
    let fault =
        |message: &str, remedy: &str| Err((format!("`holds_if`: {message}"), remedy.into()));
    let example = "write a test such as \"verdict == 'a_better' && cost_ratio < 3\"";
    let expr = match Expr::parse(holds_if) {
        Ok(expr) => expr,
        Err(error) => return fault(&error.to_string(), example),
    };
    let (used, known) = (expr.variables(), all_names());
    let known = Vec::from_iter(known.iter().map(String::as_str));
    let mut quoted = holds_if.split(['\'', '"']).skip(1).step_by(2);
    if let Some(name) = used.iter().find(|name| !known.contains(name)) {
        let in_quotes = WORDS.contains(name).then(|| format!("put it in quotes: '{name}'"));
        let remedy = in_quotes.unwrap_or_else(|| choose(name, &known));
        return fault(&format!("there is no figure `{name}`"), &remedy);
    }
    if let Some(word) = quoted.clone().find(|word| !WORDS.contains(word)) {
        return fault(&format!("'{word}' is no verdict, reason or test"), &choose(word, &WORDS));
    }
    if criteria.margin.is_none() && quoted.any(|word| word == "equivalent") {
        return fault(
            "no verdict is 'equivalent' without a margin",
            "add one, as in margin = 0.03",
        );
    }
    let unmeasured = |name: &&&str| criteria.frugal && reps > 1 && UNKNOWN_IF_FRUGAL.contains(name);
    if let Some(name) = used.iter().find(unmeasured) {
        return fault(&format!("a frugal run does not measure `{name}`"), "remove `frugal`");
    }
    match holds(holds_if, &sample_figures()) {
        Ok(_) if used.is_empty() => {
            fault("it names no figure, so no result can decide it", example)
        }
        Ok(_) => Ok(()),
        Err(error) => fault(&error, example),
    }
}

fn choose(typed: &str, known: &[&str]) -> String {
    match suggest(typed, known.iter().copied()) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => format!("use one of: {}", known.join(", ")),
    }
}

/// Figures of the right types, with no two numbers alike, so that a difference is never zero.
fn sample_figures() -> Figures {
    let sample = |(name, number): (String, u32)| {
        let value = match &*name {
            "verdict" | "reason" | "decided_by" => json!(WORDS[0]),
            "interval" => json!([0.25, 0.75]),
            _ => json!(number * number + 1),
        };
        (name, value)
    };
    all_names().into_iter().zip(1..).map(sample).collect()
}
