//! What a server has behind a model's name, which can change while the config does not.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The detail of a [`Deployment`] that identifies its weights.
pub const WEIGHTS: &str = "weights";
/// The detail that names the version which answered.
pub const SNAPSHOT: &str = "model";

/// Calls that share a batch get slightly different logarithms of a probability.
const NOISE_IN_MEASUREMENTS: f64 = 0.1;

/// What a server has behind a model's name. What it did not tell is unknown, and is not compared.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Deployment {
    /// A rough description, such as a size. It counts only where the weights themselves are unknown.
    pub outline: Option<String>,
    /// By the name of what each describes. A list of numbers is a measurement, and may vary a little.
    pub details: BTreeMap<String, Value>,
}

impl Deployment {
    /// What has changed since `then`, in words.
    pub fn change_since(&self, then: &Self) -> Option<String> {
        let has_weights = |it: &Self| it.details.contains_key(WEIGHTS);
        let outlines = then.outline.as_ref().zip(self.outline.as_ref());
        let outlined = outlines.filter(|(then, now)| then != now);
        let differs = |(name, now): &(&String, &Value)| {
            then.details.get(*name).is_some_and(|then| !is_alike(then, now))
        };
        match (outlined, self.details.iter().find(differs)) {
            (Some((had, has)), detail)
                if detail.is_some() || !(has_weights(self) && has_weights(then)) =>
            {
                Some(format!("the server had {had}, and now has {has}"))
            }
            (_, Some((name, Value::String(has)))) if name == SNAPSHOT => {
                Some(format!("{} answered then, and {has} does now", then.details[name].as_str()?))
            }
            (_, detail) => Some(format!("the server's {} changed", detail?.0)),
        }
    }
}

fn is_alike(then: &Value, now: &Value) -> bool {
    let numbers =
        |list: &Value| list.as_array()?.iter().map(Value::as_f64).collect::<Option<Vec<_>>>();
    let is_near = |(a, b): (&f64, &f64)| (a - b).abs() <= NOISE_IN_MEASUREMENTS;
    match numbers(then).zip(numbers(now)) {
        Some((then, now)) => then.len() == now.len() && then.iter().zip(&now).all(is_near),
        None => then == now,
    }
}

/// How far a back end may go to learn its [`Deployment`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Inquiry {
    /// It may ask the server to describe itself.
    Ask,
    /// It may also have the model compute something, where that is free.
    Measure,
}
