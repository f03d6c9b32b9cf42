//! Another harness's figures as ours.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use pi_eval_core::grade::excerpt;
use pi_eval_core::{Diagnostic, Grade};
use rust_decimal::Decimal;
use rust_decimal::prelude::FromPrimitive;
use serde_json::Value;

use crate::problem::problem;

/// A number, or a boolean as 1 or 0.
pub(super) fn number(value: &Value) -> Option<f64> {
    value.as_f64().or(value.as_bool().map(f64::from))
}

/// Only a full score passes.
pub(super) fn grade(score: f64, answer: Option<&str>, detail: &str) -> Result<Grade, Diagnostic> {
    if !(0.0..=1.0).contains(&score) {
        let remedy = "select a score from 0 to 1, or add --suite to grade the replies";
        return Err(problem(format!("{score} is not a score from 0 to 1"), remedy));
    }
    let (extracted, detail) = (answer.map(excerpt), excerpt(detail));
    Ok(Grade { score, extracted, ..Grade::new(score == 1.0, detail) })
}

/// A grade's score, answer and detail.
type Likeness = (u64, Option<String>, String);

/// The first distinct grades of a log. Most replies are scored like many others.
#[derive(Default)]
pub(super) struct Grades(Mutex<HashMap<Likeness, Arc<Grade>>>);

impl Grades {
    const MOST: usize = 4096;

    pub fn shared(&self, grade: Grade) -> Arc<Grade> {
        let key = (grade.score.to_bits(), grade.extracted.clone(), grade.detail.clone());
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        match known.len() < Self::MOST {
            true => known.entry(key).or_insert_with(|| grade.into()).clone(),
            false => known.get(&key).cloned().unwrap_or_else(|| grade.into()),
        }
    }
}

/// Harnesses write binary floats, and 0 where they know no price.
pub(super) fn dollars(cost: Option<f64>) -> Option<Decimal> {
    Some(Decimal::from_f64(cost.filter(|cost| *cost > 0.0)?)?.round_dp(14))
}
