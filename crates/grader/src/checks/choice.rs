//! `choice`: a multiple-choice answer.

use pi_eval_core::grade::excerpt;
use pi_eval_core::{Grade, GraderError};

use super::{Check, Reply, Scope, judge};
use crate::answer::choice::{Choices, Letters};
use crate::answer::{Reader, Reading};
use crate::response::Examples;
use crate::spec::{Spec, SpecError};

#[derive(Debug)]
pub(super) struct Choice {
    key: Letters,
    reader: Choices,
    count: usize,
    scope: Scope,
}

impl Choice {
    pub fn new(spec: &Spec) -> Result<Self, SpecError> {
        let options = spec.list("options");
        if options.len() > 26 {
            let message = format!("`options` has {} items", options.len());
            return Err(SpecError::new("options", message, "list at most 26, one for each letter"));
        }
        let typed = spec.key()?;
        let reader = Choices::new(options, typed);
        let key = read_key(&reader, typed).ok_or_else(|| {
            let last = Letters::nth(reader.count() - 1);
            let remedy =
                format!("write a letter from A to {last}, or the text of one of `options`");
            SpecError::new(
                "expected",
                format!("the key `{}` names no option", excerpt(typed)),
                remedy,
            )
        })?;
        Ok(Self {
            key,
            reader,
            count: if options.is_empty() { 4 } else { options.len() },
            scope: Scope::of(spec)?,
        })
    }
}

/// A key is a letter or an option's exact text. A number that is neither could count from 0 or from
/// 1.
fn read_key(reader: &Choices, text: &str) -> Option<Letters> {
    match reader.bare(text) {
        _ if text.starts_with(|c: char| c.is_ascii_digit()) => reader.named(text),
        Some(Reading::Answer(letters)) => Some(letters),
        _ => None,
    }
}

impl Check for Choice {
    fn grade(&self, reply: &Reply<'_>) -> Result<Grade, GraderError> {
        Ok(judge(self.scope.read(&self.reader, reply), |found| {
            Grade::compared(found == self.key, &found, &self.key)
        }))
    }

    fn examples(&self) -> Examples {
        let others = (0..self.count).map(Letters::nth).filter(|other| *other != self.key);
        self.scope
            .narrate(Examples::of(self.key.to_string(), others.map(|other| other.to_string())))
    }

    fn label(&self, answer: Option<&str>) -> Option<String> {
        let letters = answer.map_or(Some(self.key), |letter| read_key(&self.reader, letter))?;
        self.reader.text_of(letters).map(str::to_owned)
    }

    fn key_equals(&self, value: &str) -> Option<bool> {
        Some(self.reader.bare(value.trim()) == Some(Reading::Answer(self.key)))
    }
}
