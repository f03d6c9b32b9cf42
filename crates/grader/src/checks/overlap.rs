//! `f1`, `rouge_l` and `chrf`: how much of a key's text a reply has.

use pi_eval_core::grade::excerpt;
use pi_eval_core::{Grade, GraderError};

use super::{Check, Reply, rejected, scored, threshold};
use crate::overlap::Metric;
use crate::response::Examples;
use crate::spec::{Spec, SpecError};

const USUAL_THRESHOLD: f64 = 0.5;

#[derive(Debug)]
pub(super) struct Overlap {
    metric: Metric,
    /// Each as it was written, and in the metric's normal form.
    keys: Vec<(String, String)>,
    threshold: f64,
}

impl Overlap {
    pub fn new(metric: Metric, spec: &Spec) -> Result<Self, SpecError> {
        let mut keys = spec
            .listed_keys()?
            .unwrap_or_else(|| Vec::from_iter(spec.expected().map(str::to_owned)));
        keys.extend(spec.list("allowed").iter().cloned());
        let first = excerpt(keys.first().ok_or_else(|| spec.missing("expected"))?);
        let mut keys =
            Vec::from_iter(keys.iter().map(|key| (key.clone(), metric.normal_form(key))));
        keys.retain(|(_, normal)| !normal.trim().is_empty());
        if keys.is_empty() {
            let message = format!(
                "the key `{first}` has no word that this metric counts, so no reply could score"
            );
            return Err(SpecError::new(
                "expected",
                message,
                "use `chrf`, which reads any script, or `exact`",
            ));
        }
        Ok(Self { metric, keys, threshold: threshold(spec, USUAL_THRESHOLD)? })
    }

    /// The best score, and the first key that gives it.
    fn best(&self, text: &str) -> (f64, &str) {
        let reply = self.metric.normal_form(text);
        let scores =
            self.keys.iter().map(|(key, normal)| (self.metric.score(&reply, normal), &**key));
        scores.rev().max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default()
    }
}

impl Check for Overlap {
    fn grade(&self, reply: &Reply<'_>) -> Result<Grade, GraderError> {
        let text = reply.text.trim();
        if text.is_empty() {
            return Ok(Grade::unanswered("the reply is empty"));
        }
        let (score, key) = self.best(text);
        let detail = format!("scores {score:.3} against {}", excerpt(key));
        Ok(scored(score, self.threshold, detail).showing(text))
    }

    fn examples(&self) -> Examples {
        let passes = |text: &str| self.best(text).0 >= self.threshold;
        Examples::of(&self.keys[0].0, rejected(&["Something else", "0"], passes))
    }

    fn key_equals(&self, value: &str) -> Option<bool> {
        Some(self.best(value).0 >= 1.0)
    }
}
