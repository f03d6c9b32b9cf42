//! `exact`, `one_of` and `exact_cs`: answers that are a given text.

use super::{Check, Reply, Scope, fold, unless};
use crate::answer;
use crate::grade::{Examples, Grade, GraderError};
use crate::spec::{Spec, SpecError};

#[derive(Debug)]
pub(super) struct Text {
    keys: Vec<String>,
    scope: Scope,
    drops_full_stops: bool,
}

impl Text {
    pub fn exact(spec: &Spec) -> Result<Self, SpecError> {
        Ok(Self {
            keys: vec![spec.key()?.to_owned()],
            scope: Scope::of(spec)?,
            drops_full_stops: false,
        })
    }

    pub fn one_of(spec: &Spec) -> Result<Self, SpecError> {
        let keys = spec.filled_list("allowed")?.iter().map(|key| key.trim().to_owned()).collect();
        Ok(Self { keys, scope: Scope::of(spec)?, drops_full_stops: true })
    }

    fn comparable(&self, text: &str) -> String {
        fold(if self.drops_full_stops || self.scope == Scope::Answer {
            text.trim_end_matches('.')
        } else {
            text
        })
    }

    fn accepts(&self, text: &str) -> bool {
        let text = self.comparable(text);
        self.keys.iter().any(|key| self.comparable(key) == text)
    }
}

impl Check for Text {
    fn grade(&self, reply: &Reply<'_>) -> Result<Grade, GraderError> {
        let text = self.scope.literal(reply.text).unwrap_or_else(|| answer::stated(reply.text));
        if text.is_empty() {
            return Ok(Grade::unanswered("no answer found"));
        }
        Ok(Grade::compared(self.accepts(text), text, &self.keys.join(" or ")))
    }

    fn examples(&self) -> Examples {
        let key = &self.keys[0];
        let decoys = [format!("not {key}"), format!("{key}x")];
        let examples =
            Examples::of(key, unless(&[&decoys[0], &decoys[1]], |decoy| self.accepts(decoy)));
        if key.contains('\n') { examples } else { self.scope.narrate(examples) }
    }

    fn key_equals(&self, value: &str) -> Option<bool> {
        Some(self.accepts(value.trim()))
    }
}

/// Holds the text that the whole reply must be.
#[derive(Debug)]
pub(super) struct Verbatim(pub String);

impl Check for Verbatim {
    fn grade(&self, reply: &Reply<'_>) -> Result<Grade, GraderError> {
        Ok(match reply.text.trim() {
            "" => Grade::unanswered("the reply is empty"),
            text => Grade::compared(text == self.0, text, &self.0),
        })
    }

    fn examples(&self) -> Examples {
        let decoys = [self.0.to_uppercase(), self.0.to_lowercase(), format!("not {}", self.0)];
        Examples::of(&self.0, decoys.into_iter().filter(|decoy| *decoy != self.0))
    }

    fn key_equals(&self, value: &str) -> Option<bool> {
        Some(value.trim() == self.0)
    }
}
